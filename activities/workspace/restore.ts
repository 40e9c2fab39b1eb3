import { BelayError } from '../system/errors.ts';
import { checkOut } from './checkout.ts';
import { readMark, setMark } from './checkpoint-store.ts';
import { currentTree } from './checkpoint.ts';
import { shown } from './git.ts';
import { disownAgain } from './leftovers.ts';
import { somePaths } from './names.ts';
import { readCheckpoint, treeChanges } from './objects.ts';
import { amendTree, trackerOf } from './tracker.ts';
import type { Workspace } from './workspace.ts';

/**
 * Makes the files those of a checkpoint, or of any commit. Ignored files stay. The agent's HEAD moves to the
 * checkpoint's base, so that its `git diff` shows the work.
 */
export async function restore(ws: Workspace, checkpoint: string): Promise<void> {
  const last = (await readMark(ws, 'checkpoint')) ?? checkpoint;
  await (ws.inPlace ? restoreInPlace : restoreClone)(ws, last, checkpoint);
  await setMark(ws, 'checkpoint', checkpoint);
}

async function restoreClone(ws: Workspace, last: string, checkpoint: string): Promise<void> {
  const { tree } = await readCheckpoint(ws.repo, checkpoint);
  await currentTree(ws, last);
  await checkOut(trackerOf(ws), checkpoint, true);
  // The old .gitignore may have hidden files that the restored one does not. A second checkout removes them.
  if ((await currentTree(ws, checkpoint)) !== tree) await checkOut(trackerOf(ws), checkpoint, false);
}

/** Undoes the session's changes since the checkpoint, and keeps those that the user made to other files. */
async function restoreInPlace(ws: Workspace, last: string, checkpoint: string): Promise<void> {
  const now = await currentTree(ws, last);
  const [wanted, users] = await Promise.all([
    treeChanges(ws.repo, last, checkpoint),
    treeChanges(ws.repo, last, now),
  ]);
  const tracker = trackerOf(ws);
  const target = await amendTree(tracker, now, wanted);
  const overwritten = new Set((await treeChanges(ws.repo, now, target)).map(({ rawPath }) => rawPath));
  const clashes = users
    .filter(({ rawPath }) => overwritten.has(rawPath))
    .map(({ rawPath }) => shown(rawPath));
  if (clashes.length > 0) {
    throw new BelayError(
      `You have changed ${somePaths(clashes)} since the last checkpoint, so nothing was restored. ` +
        'Undo or move those changes, or fork the session instead.',
    );
  }
  await checkOut(tracker, target, false);
}

/** After one of the user's checks, makes the files those of `tree` again. The agent's git is left as it is. */
export async function resetTree(ws: Workspace, tree: string): Promise<void> {
  await disownAgain(ws);
  if ((await currentTree(ws, tree)) !== tree) await checkOut(trackerOf(ws), tree, false);
}
