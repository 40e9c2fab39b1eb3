import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { createAgentClone } from './clone.ts';
import { exists, isRealFolder, removeFolder } from './folders.ts';
import { database, git, lookUp } from './git.ts';
import { readCheckpoint } from './objects.ts';
import { widenSparse } from './sparse.ts';
import { gitlinks, openIndex, submoduleTracker, writeTree, type Tracker } from './tracker.ts';

/**
 * Changes the files from what the private index holds to `target`, touching only those that differ.
 * With `resetClone`, `target` is a checkpoint, and the agent's HEAD and index move to its base.
 */
export async function checkOut(tracker: Tracker, target: string, resetClone: boolean): Promise<void> {
  await openIndex(tracker);
  const before = await gitlinks(tracker);
  // With two trees, git spares a changed file that the index could not take. In place, that may be the user's.
  const from = tracker.ws.inPlace && (await exists(tracker.index)) ? [await writeTree(tracker)] : [];
  if (!tracker.prefix) await widenSparse(tracker.ws, target);
  await git(tracker.context, ['read-tree', '--reset', '-u', ...from, target]);

  const after = await gitlinks(tracker);
  for (const submodule of tracker.submodules) {
    const { path, gitDir } = submodule;
    if (!gitDir || !(await isRealFolder(tracker.root, path))) continue;
    const inner = submoduleTracker(tracker, submodule, gitDir);
    const link = after.get(path);
    if (!before.has(path)) await rm(inner.index, { force: true });
    if (link && (await lookUp(database(inner), `${link}^{commit}`))) await checkOut(inner, link, resetClone);
    else if (!link && before.has(path) && !tracker.ws.inPlace) await dropSubmodule(tracker, path);
  }
  if (resetClone) await createAgentClone(tracker, (await readCheckpoint(tracker, target)).base);
}

/** Git leaves a removed submodule's files behind, and the next checkpoint would take them for new ones. */
async function dropSubmodule({ root, context }: Tracker, path: string): Promise<void> {
  await removeFolder(join(root, path));
  const files = await git(context, ['ls-files', '-z', '--', `:(literal)${path}`]);
  if (files) await git(context, ['checkout-index', '--force', '-u', '-z', '--stdin'], files);
}
