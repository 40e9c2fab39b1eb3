import { cp, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { ifExists } from '../system/errors.ts';
import { groupBy } from '../system/group-by.ts';
import { keepBorrowedObjects, setMark } from './checkpoint-store.ts';
import { shown, withEnv } from './git.ts';
import { somePaths } from './names.ts';
import { checkpointMessage, readCheckpoint, treeChanges, writeCommit } from './objects.ts';
import { newStaging, stage, type Staging } from './stage.ts';
import { amendTree, openIndex, trackerOf, writeTree } from './tracker.ts';
import { bookkeeping, type Workspace } from './workspace.ts';

const REASONS_NAMED = 10;

export interface Checkpointed {
  checkpoint: string;
  changed: boolean;
  /** What the model and the user have not been told yet. */
  notes: string[];
  /** The paths whose present content the checkpoint lacks. */
  leftOut: string[];
}

/**
 * Says that the private index holds exactly this checkpoint, so that a step which changed nothing costs one
 * git process. It is deleted before the index changes, and without it everything is worked out afresh.
 */
interface Memo {
  version: 1;
  checkpoint: string;
  tree: string;
  base: string;
  stamps: Staging['stamps'];
  leftOut?: string[];
}

/** Records the files as a checkpoint after `previous`, or returns `previous` if they are the same. */
export async function takeCheckpoint(ws: Workspace, previous: string, label: string): Promise<Checkpointed> {
  const tracker = trackerOf(ws);
  const memo = await readMemo(ws, previous);
  const stamps = { ...memo?.stamps };
  const staging: Staging = {
    ...newStaging(),
    stamps,
    linked: memo !== undefined,
    onChange: () => forgetMemo(ws),
  };
  await openIndex(tracker, previous);
  const staged = await stage(tracker, staging);

  const before = memo ?? (await readCheckpoint(ws.repo, previous));
  const tree = memo && !staged ? memo.tree : await writeTree(tracker);
  let checkpoint = previous;
  if (tree !== before.tree) {
    const message = checkpointMessage(label, before.base);
    [checkpoint] = await Promise.all([
      writeCommit(ws.repo, { tree, parents: [previous], message }),
      keepBorrowedObjects(ws.repo, tree, before.tree),
    ]);
    await setMark(ws, 'checkpoint', checkpoint, previous);
  }
  for (const path of tracker.context.pipes ?? []) staging.leftOut.set(shown(path), 'a named pipe');
  const leftOut = [...staging.leftOut.keys()];
  const next: Memo = { version: 1, checkpoint, tree, base: before.base, stamps, leftOut };
  if (staged || JSON.stringify(next) !== JSON.stringify(memo)) await writeMemo(ws, next);
  const notes = [...new Set(staging.notes), ...describeLeftOut(staging.leftOut, new Set(memo?.leftOut))];
  return { checkpoint, changed: checkpoint !== previous, notes, leftOut };
}

function describeLeftOut(leftOut: Staging['leftOut'], told: Set<string>): string[] {
  const untold = [...leftOut.keys()].filter((path) => !told.has(path));
  return [...groupBy(untold, (path) => leftOut.get(path))]
    .slice(0, REASONS_NAMED)
    .map(([reason, paths]) => `Left out of checkpoints and the result: ${somePaths(paths)} (${reason}).`);
}

/** The paths that could not be stored when `checkpoint` was last found to be current. */
export async function leftOutOf(ws: Workspace, checkpoint: string): Promise<string[]> {
  return (await readMemo(ws, checkpoint))?.leftOut ?? [];
}

/** The files as a tree, making no checkpoint. */
export async function currentTree(ws: Workspace, fallback: string): Promise<string> {
  const tracker = trackerOf(ws);
  await forgetMemo(ws);
  await openIndex(tracker, fallback);
  await stage(tracker, newStaging());
  return writeTree(tracker);
}

/** The same without what has changed in submodules. It leaves the private index alone, so the next checkpoint misses no news. */
export async function peekTree(ws: Workspace, fallback: string): Promise<string> {
  const own = trackerOf(ws);
  const index = bookkeeping(ws, 'peek-index');
  const tracker = { ...own, index, submodules: [], context: withEnv(own.context, { GIT_INDEX_FILE: index }) };
  await openIndex(own, fallback);
  await cp(own.index, index, { preserveTimestamps: true });
  await openIndex(tracker);
  await stage(tracker, newStaging());
  return writeTree(tracker);
}

async function readMemo(ws: Workspace, checkpoint: string): Promise<Memo | undefined> {
  const text = await ifExists(readFile(bookkeeping(ws, 'memo.json'), 'utf8'));
  // The memo is written without fsync, so a power cut may leave it empty.
  const memo = text?.endsWith('}') ? (JSON.parse(text) as Memo) : undefined;
  return memo?.version === 1 && memo.checkpoint === checkpoint ? memo : undefined;
}

async function writeMemo(ws: Workspace, memo: Memo): Promise<void> {
  const path = bookkeeping(ws, 'memo.json');
  await writeFile(`${path}.draft`, JSON.stringify(memo));
  await rename(`${path}.draft`, path);
}

export function forgetMemo(ws: Workspace): Promise<void> {
  return rm(bookkeeping(ws, 'memo.json'), { force: true });
}

/** A checkpoint of no session, which has the files of `checkpoint` but these paths as they are in its base. */
export async function withBaseVersions(ws: Workspace, checkpoint: string, paths: string[]): Promise<string> {
  const { base } = await readCheckpoint(ws.repo, checkpoint);
  const wanted = new Set(paths);
  const changes = (await treeChanges(ws.repo, checkpoint, base)).filter(({ rawPath }) =>
    wanted.has(shown(rawPath)),
  );
  const tree = await amendTree(trackerOf(ws), checkpoint, changes);
  return writeCommit(ws.repo, {
    tree,
    parents: [base],
    message: checkpointMessage("With the base's tests", base),
  });
}
