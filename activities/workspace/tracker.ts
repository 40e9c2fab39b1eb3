import { lstat, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { ifExists } from '../system/errors.ts';
import { sha256 } from '../system/hash.ts';
import type { Environment } from '../system/home.ts';
import { exists } from './folders.ts';
import { database, git, rawFields, rawInput, shown, withEnv, type Database, type GitContext } from './git.ts';
import type { TreeChange } from './objects.ts';
import type { Submodule } from './repo.ts';
import { sparseGitDir } from './sparse.ts';
import { bookkeeping, type Workspace } from './workspace.ts';

/**
 * Belay's view of a folder of files from outside: the user's git folder and a private index. The `.git`
 * among the files belongs to the agent, and its config and hooks are never read.
 */
export interface Tracker extends Database {
  ws: Workspace;
  root: string;
  index: string;
  /** The path from the workspace's root, ending in a slash inside a submodule. */
  prefix: string;
  submodules: Submodule[];
  /** Safe only on the user's own files. The filter of Git LFS runs either way. */
  runsFilters: boolean;
  context: GitContext;
}

export function trackerOf(ws: Workspace, { runsFilters = false } = {}): Tracker {
  return tracker({ ws, runsFilters }, ws.repo, '');
}

export function submoduleTracker(parent: Tracker, submodule: Submodule, gitDir: string): Tracker {
  return tracker(parent, { ...submodule, gitDir }, `${parent.prefix}${submodule.path}/`);
}

function tracker(
  { ws, runsFilters }: Pick<Tracker, 'ws' | 'runsFilters'>,
  source: Omit<Submodule, 'path'> & { gitDir: string },
  prefix: string,
): Tracker {
  const { gitDir, submodules, filters } = source;
  const root = join(ws.root, prefix, '.').replace(/\/$/, '');
  const index = bookkeeping(ws, prefix ? `index-${sha256(prefix).slice(0, 16)}` : 'index');
  // The workspace's .lfsconfig could name any server, so LFS files come from the user's disk alone.
  const config: Record<string, string> = {
    ...database(source).config,
    'lfs.url': `file://${gitDir}`,
    'lfs.skipDownloadErrors': 'true',
  };
  // The workspace's attributes choose which filter runs, and a filter's command may be one of its files.
  for (const name of runsFilters ? [] : filters.filter((name) => name !== 'lfs')) {
    for (const command of ['clean', 'smudge', 'process']) config[`filter.${name}.${command}`] = '';
    config[`filter.${name}.required`] = 'false';
  }
  const { checkpoints, sparse } = ws.repo;
  const env: Environment = {
    ...database({ gitDir, checkpoints }).env,
    GIT_WORK_TREE: root,
    GIT_INDEX_FILE: index,
  };
  if (sparse !== undefined && !prefix) {
    env.GIT_DIR = sparseGitDir(ws);
    Object.assign(config, { 'core.sparseCheckout': 'true', 'core.sparseCheckoutCone': 'false' });
  }
  return {
    ws,
    gitDir,
    checkpoints,
    root,
    index,
    prefix,
    submodules,
    runsFilters,
    context: { cwd: root, env, config, pipes: new Set() },
  };
}

/** Readies the private index, filling a missing one from `commit`. */
export async function openIndex({ index, context }: Tracker, commit?: string): Promise<void> {
  // A workspace has one writer, so a lock that is here now was left by a job that was killed.
  await rm(`${index}.lock`, { force: true });
  if (commit && !(await exists(index))) await git(context, ['read-tree', commit]);
}

export function writeTree({ context }: Pick<Tracker, 'context'>): Promise<string> {
  // A partial clone lacks the files that it has never checked out.
  return git(context, ['write-tree', '--missing-ok']);
}

/** The commit that the index holds for each submodule, by path. */
export async function gitlinks(tracker: Tracker): Promise<Map<string, string>> {
  if (tracker.submodules.length === 0) return new Map();
  const paths = tracker.submodules.map(({ path }) => `:(literal)${path}`);
  const entries = await rawFields(tracker.context, ['ls-files', '--stage', '-z', '--', ...paths]);
  const links = entries.map((entry) => /^160000 (\w+) 0\t(.*)$/s.exec(shown(entry)));
  return new Map(links.flatMap((link) => (link?.[1] && link[2] ? [[link[2], link[1]]] : [])));
}

/** A context with a temporary index that holds `tree`, so that the private index is not disturbed. */
export async function scratchIndex(tracker: Tracker, tree: string): Promise<GitContext> {
  const index = bookkeeping(tracker.ws, 'scratch-index');
  const context = withEnv(tracker.context, { GIT_INDEX_FILE: index });
  await rm(`${index}.lock`, { force: true });
  await git(context, ['read-tree', tree]);
  return context;
}

/** `tree` with the changes made to it. */
export async function amendTree(tracker: Tracker, tree: string, changes: TreeChange[]): Promise<string> {
  const context = await scratchIndex(tracker, tree);
  const lines = changes.map(({ mode, object, rawPath }) => `${mode} ${object}\t${rawPath}`);
  await git(context, ['update-index', '-z', '--index-info'], rawInput(lines));
  return writeTree({ context });
}

/** Changes whenever the agent's own index does. Empty if that is not a plain file. */
export async function agentIndexStamp({ root }: Tracker): Promise<string> {
  const stats = await ifExists(lstat(join(root, '.git/index')));
  return stats?.isFile() ? `${stats.ino} ${stats.size} ${stats.ctimeMs}` : '';
}
