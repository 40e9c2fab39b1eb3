import { appendFile } from 'node:fs/promises';
import { checkOut } from './checkout.ts';
import { currentTree } from './checkpoint.ts';
import { rawFields, shown } from './git.ts';
import { openIndex, trackerOf } from './tracker.ts';
import { bookkeeping, type Workspace } from './workspace.ts';

// What the user's own commands leave in the workspace is not the agent's work, and stays out of its result.

/**
 * Excludes the files that have appeared since the last checkpoint from all later ones, without deleting them.
 * Returns their paths.
 */
export async function disownNewFiles(ws: Workspace, checkpoint: string): Promise<string[]> {
  const tracker = trackerOf(ws);
  await openIndex(tracker, checkpoint);
  const args = ['ls-files', '-z', '--others', '--exclude-standard', '--directory', '--no-empty-directory'];
  const paths = (await rawFields(tracker.context, args)).map((path) => shown(path).replace(/\/$/, ''));
  await appendFile(bookkeeping(ws, 'local-files'), paths.map((path) => `\0${path}`).join(''));
  return paths;
}

/** Makes the files those of `tree` again. The agent's git is left as it is. */
export async function resetTree(ws: Workspace, tree: string): Promise<void> {
  if ((await currentTree(ws, tree)) !== tree) await checkOut(trackerOf(ws), tree, false);
}
