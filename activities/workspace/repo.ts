import { readFile, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { plural } from '../../workflows/protocol/text.ts';
import { ifExists, FlagError, UsageError } from '../system/errors.ts';
import { exists } from './folders.ts';
import {
  BELAY,
  git,
  lookUp,
  rawFields,
  shown,
  tryGit,
  type Database,
  type GitContext,
  type Identity,
} from './git.ts';
import { somePaths } from './names.ts';

/** The user's repository as it was when the session started. */
export interface Repo extends Database {
  root: string;
  /** The git folder that all of the repository's worktrees share. */
  gitDir: string;
  /** Its URL, if it was named by one. `root` is then a mirror. */
  origin?: string;
  /** Where the user was, relative to `root`; empty at the top. */
  subfolder: string;
  /** Null before the first commit. */
  head: string | null;
  /** The base branch; null on a detached HEAD. */
  branch: string | null;
  identity: Identity;
  /** The content filters that the user's config defines. */
  filters: string[];
  submodules: Submodule[];
  /** The patterns of a sparse checkout. */
  sparse?: string;
  /** What the user should know before the session starts. */
  notes: string[];
}

export interface Submodule {
  /** Relative to the repository that holds it. */
  path: string;
  /** Null if the user has not initialised it. */
  gitDir: string | null;
  filters: string[];
  submodules: Submodule[];
}

export interface StartOptions {
  dirty?: boolean;
  inPlace?: boolean;
}

/** The first with `merge-tree --write-tree`. */
const OLDEST_GIT = '2.38';

/** Looks the repository over, changing nothing, and refuses what cannot work. */
export async function inspectRepo(dir: string, options: StartOptions = {}): Promise<Repo> {
  const { root, gitDir, subfolder } = await locateRepo(dir);
  const here = checkout(root);
  const [version, config, status, blocker, submodules] = await Promise.all([
    git(here, ['version']),
    readConfig(here),
    readStatus(here),
    lookUp(here, 'refs/heads/belay'),
    findSubmodules(root),
  ]);
  if (version.localeCompare(`git version ${OLDEST_GIT}`, 'en', { numeric: true }) < 0) {
    throw new UsageError(`Belay needs git ${OLDEST_GIT} or newer, and found ${version}. Upgrade git.`);
  }
  if (blocker) {
    throw new UsageError(
      'A branch named "belay" keeps git from making branches under belay/. Rename it: git branch -m belay NAME',
    );
  }
  const takesFiles = options.dirty || options.inPlace;
  if (takesFiles && status.unmerged) {
    throw new UsageError(
      `${root} has unresolved conflicts. Resolve them or abort the merge, then try again.`,
    );
  }
  const sparse = config.get('core.sparsecheckout') === 'true' ? await sparsePatterns(here) : undefined;
  if (options.inPlace && sparse !== undefined) {
    throw new UsageError('--in-place cannot work in a sparse checkout. Leave it out.');
  }

  const filters = filtersIn(config);
  const notes = [
    ...(takesFiles ? [] : uncommittedNotes(status)),
    ...(await filterNotes(root, filters, options)),
    ...submodules
      .filter((submodule) => !submodule.gitDir)
      .map(({ path }) => `The submodule ${path} is empty. To include it: git submodule update --init`),
  ];
  if (isPartialClone(config)) {
    notes.push(
      'This is a partial clone, so the agent cannot read old file versions that were never fetched.',
    );
  }
  const identity = {
    name: process.env.GIT_AUTHOR_NAME || config.get('user.name') || BELAY.name,
    email: process.env.GIT_AUTHOR_EMAIL || config.get('user.email') || BELAY.email,
  };
  const { head, branch } = status;
  return { root, gitDir, subfolder, head, branch, identity, filters, submodules, sparse, notes };
}

async function sparsePatterns(here: GitContext): Promise<string | undefined> {
  const file = await git(here, ['rev-parse', '--path-format=absolute', '--git-path', 'info/sparse-checkout']);
  return ifExists(readFile(file, 'utf8'));
}

export async function locateRepo(dir: string): Promise<Pick<Repo, 'root' | 'gitDir' | 'subfolder'>> {
  const cwd = resolve(dir);
  if (!(await ifExists(stat(cwd)))?.isDirectory()) {
    throw new FlagError(
      `${cwd} is not a folder. Name a git checkout with --repo.`,
      `${cwd} is not a folder. Give the path of a git checkout.`,
    );
  }
  const { ok, stdout, stderr } = await tryGit({ cwd }, [
    'rev-parse',
    '--path-format=absolute',
    '--show-toplevel',
    '--git-common-dir',
    '--show-prefix',
  ]);
  if (stderr.includes('not a git repository')) {
    throw new FlagError(
      `${cwd} is not in a git repository. Run git init there, or name one with --repo.`,
      `${cwd} is not in a git repository. Choose another folder, or run git init there.`,
    );
  }
  if (!ok) {
    throw new FlagError(
      `Git cannot use ${cwd} as a checkout. Name another with --repo.\n${stderr}`,
      `Git cannot use ${cwd} as a checkout. Choose another folder.\n${stderr}`,
    );
  }
  const [root = '', gitDir = '', prefix = ''] = stdout.toString().split('\n');
  return { root, gitDir, subfolder: prefix.replace(/\/$/, '') };
}

/** Reads the user's checkout without so much as refreshing their index. */
export function checkout(root: string): GitContext {
  const config = { 'core.fsmonitor': 'false', 'core.hooksPath': '/dev/null' };
  return { cwd: root, env: { GIT_OPTIONAL_LOCKS: '0' }, config, pipes: new Set() };
}

interface Status {
  head: string | null;
  branch: string | null;
  changes: number;
  unmerged: boolean;
}

async function readStatus(here: GitContext): Promise<Status> {
  const flags = ['--branch', '--no-ahead-behind', '--no-renames', '-unormal', '--ignore-submodules=dirty'];
  const lines = await rawFields(here, ['status', '--porcelain=v2', '-z', ...flags]);
  const header = (name: string, none: string): string | null => {
    const value = lines.find((line) => line.startsWith(`# branch.${name} `))?.split(' ')[2];
    return value && value !== none ? shown(value) : null;
  };
  return {
    head: header('oid', '(initial)'),
    branch: header('head', '(detached)'),
    changes: lines.filter((line) => !line.startsWith('#')).length,
    unmerged: lines.some((line) => line.startsWith('u ')),
  };
}

function uncommittedNotes({ head, changes }: Status): string[] {
  if (changes === 0) return [];
  const start = head ? 'from HEAD' : 'empty, as there is no commit yet';
  return [
    `Starting ${start}, without your ${plural(changes, 'uncommitted change')}. --dirty takes them along.`,
  ];
}

export async function readConfig(here: GitContext): Promise<Map<string, string>> {
  const entries = (await rawFields(here, ['config', '--list', '-z'])).map((entry) =>
    shown(entry).split('\n'),
  );
  return new Map(entries.map(([key = '', value = 'true']) => [key, value]));
}

export function isPartialClone(config: Map<string, string>): boolean {
  return [...config.keys()].some((key) => key.endsWith('.promisor'));
}

function filtersIn(config: Map<string, string>): string[] {
  return [...new Set([...config.keys()].flatMap((key) => /^filter\.(.+)\.\w+$/.exec(key)?.[1] ?? []))];
}

async function filterNotes(root: string, defined: string[], { inPlace }: StartOptions): Promise<string[]> {
  const attributes = (await ifExists(readFile(join(root, '.gitattributes'), 'utf8'))) ?? '';
  const used = new Set(attributes.replace(/^#.*/gm, '').match(/(?<=\sfilter=)\S+/g));
  const skipped = defined.filter((name) => name !== 'lfs' && used.has(name));
  const notes = [];
  if (used.has('lfs') && !defined.includes('lfs')) {
    notes.push(
      'Git LFS is not set up, so the agent sees pointers in place of its files. Run: git lfs install',
    );
  }
  if (skipped.length > 0) {
    const effect = inPlace
      ? 'In place, any of those files that you or the agent touch is committed unfiltered.'
      : 'The agent sees those files as git stores them, and what it writes to them is committed unfiltered.';
    notes.push(`Belay does not run the git filter ${somePaths(skipped)}. ${effect}`);
  }
  return notes;
}

async function findSubmodules(root: string): Promise<Submodule[]> {
  if (!(await exists(join(root, '.gitmodules')))) return [];
  const entries = await rawFields(checkout(root), ['ls-files', '--stage', '-z']);
  const links = entries.filter((entry) => entry.startsWith('160000 '));
  const paths = new Set(links.map((entry) => shown(entry.slice(entry.indexOf('\t') + 1))));
  return Promise.all([...paths].map((path) => inspectSubmodule(root, path)));
}

async function inspectSubmodule(parent: string, path: string): Promise<Submodule> {
  const root = join(parent, path);
  if (!(await exists(join(root, '.git')))) return { path, gitDir: null, filters: [], submodules: [] };
  const [{ gitDir }, config, submodules] = await Promise.all([
    locateRepo(root),
    readConfig(checkout(root)),
    findSubmodules(root),
  ]);
  return { path, gitDir, filters: filtersIn(config), submodules };
}
