// Installs a project's dependencies when none could be copied, or its lock file has changed.
import { lstat, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { CheckOutcome } from '../../../workflows/protocol/activities.ts';
import { loadEnvironment } from '../../session/environments.ts';
import type { Work } from '../../session/work.ts';
import { ifExists } from '../../system/errors.ts';
import { writeDurably } from '../../system/files.ts';
import { sha256 } from '../../system/hash.ts';
import { pnpmStore } from '../../toolchains/catalog.ts';
import { downloadCode, findProjects, type Project, type TreeFile } from '../../toolchains/projects.ts';
import { exists, isRealFolder, isWithin } from '../../workspace/folders.ts';
import { treeFiles } from '../../workspace/tree-files.ts';
import { bookkeeping } from '../../workspace/workspace.ts';
import { runCheck, type Check } from '../checks/check.ts';
import { hasActivePython } from '../command-environment.ts';
import { operations } from '../runner.ts';
import { addRegistries, readNote } from './known.ts';
import { markersMatch, withLockedVersion } from './projects.ts';
import { stashOf } from './stash.ts';

const PASSED: CheckOutcome = { kind: 'passed' };

export async function installIfStale(
  work: Work,
  checkpoint: string,
  regenerate: boolean,
): Promise<CheckOutcome> {
  const { workspace } = work.spec;
  const { repo } = workspace;
  if (workspace.inPlace || !repo.head) return PASSED;
  const record = bookkeeping(workspace, 'installed');
  const installed = (await readNote<Partial<Record<string, string>>>(record)) ?? {};
  const files = await treeFiles(repo, checkpoint);
  const usersFiles = await treeFiles(repo, repo.head);
  const original = new Map(findProjects(usersFiles).map((project) => [nameOf(project), project.fingerprint]));
  const isTrusted = downloadCode(files) === downloadCode(usersFiles);
  for (const found of findProjects(files)) {
    const name = nameOf(found);
    const isCurrent = installed[name] === found.fingerprint;
    if (isCurrent && !regenerate) continue;
    const project = await withLockedVersion(repo, found);
    if (isCurrent) {
      const isDue = await isWanted(work, project, await isInstalled(work, project));
      if (isDue && (await build(work, project)).kind === 'halted') return { kind: 'halted' };
      continue;
    }
    const isFirst = installed[name] === undefined;
    const isUsers = project.fingerprint === original.get(name);
    const isThere = await isInstalled(work, project);
    if (isFirst && isThere) await usePrivateStore(work, project);
    if (!(isFirst && isUsers && isThere) && (await isWanted(work, project, isThere))) {
      const why =
        isUsers && isFirst ? 'No installed dependencies could be copied' : 'The dependencies have changed';
      const outcome = await install(work, project, {
        why,
        files,
        isUsers,
        isTrusted,
        isPristine: isFirst && isUsers && isTrusted,
      });
      if (outcome.kind === 'halted') return outcome;
      await operations(work, `-${sha256(name).slice(0, 8)}`)('disownNewFiles', workspace, checkpoint);
      // Otherwise the checks would run on what is left of the old dependencies. A tool that fetches by itself cannot.
      if (outcome.kind === 'failed' && !isUsers && project.toolchain.folder && !outcome.couldNotStart)
        return outcome;
      if (outcome.kind === 'failed')
        work.log.note(
          `That install ${outcome.how}, and the session goes on without it. --setup replaces it.`,
          'warning',
        );
    }
    if (!isUsers && !project.toolchain.fetch)
      work.log.note(
        `The dependencies have changed, and Belay does not install with ${project.toolchain.name}. The checks run on the old ones, unless you pass --setup.`,
        'warning',
      );
    installed[name] = project.fingerprint;
  }
  await writeDurably(record, JSON.stringify(installed));
  return PASSED;
}

function nameOf({ toolchain, folder }: Project): string {
  return `${toolchain.family} ${folder}`;
}

async function isInstalled({ home, spec }: Work, { toolchain, folder }: Project): Promise<boolean> {
  const { workspace, userHome } = spec;
  const has = (path: string): Promise<boolean> => exists(join(workspace.root, folder, path));
  if (toolchain.links && !(await Promise.all(toolchain.links.map(has))).includes(true)) return false;
  if (toolchain.folder) return has(toolchain.folder);
  const [seed] = toolchain.seeds?.({ env: await loadEnvironment(home, spec), userHome, cache: '' }) ?? [];
  return seed !== undefined && exists(seed.from);
}

/** A project that the user has not installed, such as an example, is installed only if they started in it. */
async function isWanted({ home, spec }: Work, project: Project, isThere: boolean): Promise<boolean> {
  const { toolchain, folder } = project;
  const { root, repo } = spec.workspace;
  const hasOwnFolder = isThere && toolchain.folder !== undefined;
  if (!toolchain.fetch || !(hasOwnFolder || isWithin(join(root, folder), join(root, repo.subfolder))))
    return false;
  if (toolchain.family === 'python' && !isThere) {
    // The user's environment is elsewhere, and is theirs to keep up.
    if (hasActivePython(await loadEnvironment(home, spec)) || (await exists(join(root, folder, 'venv'))))
      return false;
  }
  return !toolchain.declares || markersMatch(repo, project, toolchain.declares);
}

interface Occasion {
  why: string;
  files: TreeFile[];
  /** The manifests and lock files are the user's own. */
  isUsers: boolean;
  /** So is all the code that a download runs, which may therefore have the credentials. */
  isTrusted: boolean;
  /** Both hold, and nothing has been installed here yet. */
  isPristine: boolean;
}

async function install(
  work: Work,
  project: Project,
  { why, files, isUsers, isTrusted, isPristine }: Occasion,
): Promise<CheckOutcome> {
  const { workspace, sandbox } = work.spec;
  const { folder, toolchain } = project;
  const where = folder === '.' ? '' : ` in ${folder}`;
  if (sandbox === 'unavailable') {
    work.log.note(
      `${why}${where}. Without a sandbox Belay installs nothing unasked, so pass --setup.`,
      'warning',
    );
    return PASSED;
  }
  const locked = toolchain.locked && !isUsers ? await runCheck(work, stepOf(project, 'locked')) : PASSED;
  if (locked.kind !== 'passed') return locked;
  const stash = isPristine ? stashOf(work, project, files) : undefined;
  if (await stash?.restore()) {
    await usePrivateStore(work, project);
  } else {
    work.log.note(`${why}${where}, so Belay installs them with ${toolchain.name}.`);
    const onReached = (hosts: string[]): Promise<void> => addRegistries(workspace, hosts);
    const fetched = await runCheck(work, {
      ...stepOf(project, 'fetch'),
      credentials: isTrusted,
      anyHost: isPristine,
      onReached,
    });
    if (fetched.kind !== 'passed') return fetched;
    await stash?.keep();
  }
  return build(work, project);
}

async function build(work: Work, project: Project): Promise<CheckOutcome> {
  return project.toolchain.build ? runCheck(work, stepOf(project, 'build')) : PASSED;
}

function stepOf(project: Project, step: 'locked' | 'fetch' | 'build'): Check {
  const name = `${step}-${sha256(nameOf(project)).slice(0, 8)}`;
  return { check: 'setup', name, command: project.toolchain[step] ?? '', folder: project.folder };
}

/** pnpm refuses to change a `node_modules` that came from another store, and in the sandbox the user's is read-only. */
async function usePrivateStore({ spec }: Work, { folder, toolchain }: Project): Promise<void> {
  const { root, folder: own } = spec.workspace;
  const modules = join(folder, 'node_modules');
  if (toolchain.name !== 'pnpm' || spec.sandbox !== 'on' || !(await isRealFolder(root, modules))) return;
  const file = join(root, modules, '.modules.yaml');
  if (!(await ifExists(lstat(file)))?.isFile()) return;
  const store = (version: string): string => JSON.stringify(join(pnpmStore(join(own, 'cache')), version));
  const text = await readFile(file, 'utf8');
  await writeDurably(
    file,
    text.replace(
      /(storeDir"?: ).*\/(v\d+)["']?/,
      (_, name: string, version: string) => name + store(version),
    ),
  );
}
