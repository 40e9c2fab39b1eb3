import { cp, mkdir, readdir, rm, symlink } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { BelayError, ifExists, UsageError } from '../system/errors.ts';
import { makePrivateFolder, writeDurably } from '../system/files.ts';
import { checkBranchIsFree, startBranch } from './branch.ts';
import { checkOut } from './checkout.ts';
import { openCheckpointStore, readMark, setMark } from './checkpoint-store.ts';
import { exists, isWithin, removeFolder } from './folders.ts';
import { database, git, rawFields, shown, tryGit } from './git.ts';
import { adoptLocalFiles, checkCopyPaths } from './local-files.ts';
import { readCheckpoint, writeCommit } from './objects.ts';
import { checkout, type Repo } from './repo.ts';
import { prepareSparse } from './sparse.ts';
import { newStaging, stage } from './stage.ts';
import { trackerOf, writeTree } from './tracker.ts';
import { treeFiles } from './tree-files.ts';
import { bookkeeping, checkoutLink, type Workspace } from './workspace.ts';

const KEEP_UNCOMMITTED = 'Keep uncommitted changes';

export interface CreateOptions {
  /** Take the user's uncommitted changes along, as a commit on top of their HEAD. */
  dirty?: boolean;
  /** Untracked paths to copy in, or globs over ignored ones. */
  copy?: string[];
  /** Start from this checkpoint or commit, as a fork or a campaign's slot does. */
  from?: string;
  /** False for a workspace whose work reaches a branch some other way. */
  branch?: boolean;
}

export interface Created {
  base: string;
  checkpoint: string;
  notes: string[];
}

export async function createWorkspace(ws: Workspace, options: CreateOptions = {}): Promise<Created> {
  const { copy = [], branch = true } = options;
  checkCopyPaths(ws.repo.root, copy);
  if (ws.inPlace && options.from)
    throw new BelayError('A fork needs its own workspace, so it cannot be in place.');

  // A retry reuses the starting commit of the first attempt, even if the user's files have changed since.
  let checkpoint = await readMark(ws, 'start');
  if (!checkpoint) {
    if (branch) await checkBranchIsFree(ws.repo, ws.id);
    await openCheckpointStore(ws.repo);
    await clear(ws);
    checkpoint = options.from ?? (await startingCommit(ws, ws.inPlace || options.dirty === true));
    await setMark(ws, 'start', checkpoint);
  }
  const { base } = await readCheckpoint(ws.repo, checkpoint);
  if (branch) await startBranch(ws.repo, ws.id, base);
  const { notes } = await ensureWorkspace(ws, checkpoint, { copy });
  return { base, checkpoint, notes };
}

/** Rebuilds the workspace from a checkpoint if it is gone. Setup must then run again, in a new sandbox. */
export async function ensureWorkspace(
  ws: Workspace,
  checkpoint: string,
  { copy = [] }: Pick<CreateOptions, 'copy'> = {},
): Promise<{ rebuilt: boolean; notes: string[] }> {
  if (await isIntact(ws, checkpoint)) return { rebuilt: false, notes: [] };
  const { gitDir, checkpoints } = ws.repo;
  for (const folder of [gitDir, checkpoints ?? gitDir]) {
    if (await exists(folder)) continue;
    throw new BelayError(
      `Cannot build the workspace: ${folder} is gone. Put it back, then resume the session.`,
    );
  }
  // Fails before anything is deleted, if the checkpoint is lost.
  await readCheckpoint(ws.repo, (await readCheckpoint(ws.repo, checkpoint)).base);
  await clear(ws);
  if (ws.inPlace) {
    await copyUserIndex(ws);
  } else {
    await mkdir(ws.root);
    await rm(checkoutLink(ws), { force: true });
    await symlink(ws.repo.root, checkoutLink(ws));
    await checkOut(trackerOf(ws), checkpoint, true);
  }
  const notes = await adoptLocalFiles(ws, copy);
  await setMark(ws, 'checkpoint', checkpoint);
  await writeDurably(bookkeeping(ws, 'ready'), '1\n');
  return { rebuilt: true, notes };
}

/** With fewer, deleting them all may well be the task. */
const FEWEST_FILES_MISSED = 3;

/** False if the workspace is half made, deleted, or emptied as `rm -rf *` or a sweep of old files leaves it. */
export async function isIntact(ws: Workspace, checkpoint: string): Promise<boolean> {
  const [isReady, names] = await Promise.all([exists(bookkeeping(ws, 'ready')), ifExists(readdir(ws.root))]);
  if (!isReady || !names) return false;
  if (ws.inPlace || (await hasOwnFile(ws.root))) return true;
  if (!names.includes('.git')) return false;
  const had = (await treeFiles(ws.repo, checkpoint)).filter(({ path }) => path.split('/').every(isOwn));
  return had.length < FEWEST_FILES_MISSED;
}

function isOwn(name: string): boolean {
  return !name.startsWith('.') && name !== 'node_modules';
}

async function hasOwnFile(folder: string): Promise<boolean> {
  const entries = (await readdir(folder, { withFileTypes: true }).catch(() => [])).filter(({ name }) =>
    isOwn(name),
  );
  if (entries.some((entry) => !entry.isDirectory())) return true;
  for (const { name } of entries) if (await hasOwnFile(join(folder, name))) return true;
  return false;
}

/** Removes whatever an interrupted attempt left. */
async function clear(ws: Workspace): Promise<void> {
  await removeFolder(bookkeeping(ws));
  await removeFolder(join(ws.folder, 'files'));
  await makePrivateFolder(dirname(ws.folder));
  await makePrivateFolder(bookkeeping(ws));
  await prepareSparse(ws);
}

async function startingCommit(ws: Workspace, dirty: boolean): Promise<string> {
  const { repo } = ws;
  if (repo.head && !dirty) return repo.head;
  const tree = dirty ? await usersTree(ws) : await git(database(repo), ['mktree'], '');
  if (repo.head && tree === (await readCheckpoint(repo, repo.head)).tree) return repo.head;
  const message = dirty ? KEEP_UNCOMMITTED : 'Start the repository';
  return writeCommit(repo, { tree, parents: repo.head ? [repo.head] : [], message, author: repo.identity });
}

/** The paths that a session took from the user's checkout uncommitted, and that `base` has beyond `known`. */
export async function uncommittedIn(repo: Repo, base: string, known: string): Promise<string[]> {
  const commits = await git(database(repo), ['rev-list', `--grep=^${KEEP_UNCOMMITTED}$`, base, `^${known}`]);
  const args = ['diff-tree', '--stdin', '-r', '-z', '--root', '--name-only', '--no-commit-id'];
  return (await rawFields(database(repo), args, `${commits}\n`)).map(shown);
}

async function usersTree(ws: Workspace): Promise<string> {
  await checkHomeIsIgnored(ws);
  // These are the user's own files and filters, and one that git-crypt covers must not be stored bare. In place, the
  // first checkpoint would only undo that.
  const tracker = trackerOf({ ...ws, root: ws.repo.root, inPlace: true }, { runsFilters: !ws.inPlace });
  await copyUserIndex(ws);
  await stage(tracker, newStaging());
  return writeTree(tracker);
}

async function checkHomeIsIgnored({ repo, folder }: Workspace): Promise<void> {
  if (isWithin(repo.root, folder) && !(await tryGit(checkout(repo.root), ['check-ignore', folder])).ok) {
    throw new UsageError(
      `BELAY_HOME is inside ${repo.root}, so Belay's own files would be committed. Move it, or have git ignore it.`,
    );
  }
}

/** A copy of the user's index knows what they force-added, and which files need not be read again. */
async function copyUserIndex(ws: Workspace): Promise<void> {
  const args = ['rev-parse', '--path-format=absolute', '--git-path', 'index'];
  const index = await git(checkout(ws.repo.root), args);
  await ifExists(cp(index, trackerOf(ws).index, { preserveTimestamps: true }));
}
