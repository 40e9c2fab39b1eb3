// Commands reach saved outputs as files. Each is copied from the store when a command names it, so it is there on
// whichever host the workspace is by then.
import { lstat, mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Store } from '../store/store.ts';
import { outputIdsIn, savedOutput } from '../store/transcript/outputs.ts';
import { ifExists } from '../system/errors.ts';
import { writeDurably } from '../system/files.ts';
import type { Workspace } from '../workspace/workspace.ts';

type Place = Pick<Workspace, 'folder'>;

/** Not in `tmp`: the sandbox can only read this one, so no command can put a symlink where the worker writes. */
export function outputsFolder({ folder }: Place): string {
  return join(folder, 'saved-outputs');
}

export async function makeOutputsFolder(workspace: Place): Promise<void> {
  const folder = outputsFolder(workspace);
  const stats = await ifExists(lstat(folder));
  if (stats?.isDirectory()) return;
  if (stats) await rm(folder, { force: true });
  // A workspace that is gone stays gone, and the command then says so.
  if (await ifExists(lstat(workspace.folder))) await mkdir(folder, { recursive: true });
}

export async function copyOutputsFor(command: string, store: Store, workspace: Place): Promise<void> {
  for (const id of outputIdsIn(command)) {
    const text = await savedOutput(store, id);
    if (text === undefined) continue;
    await makeOutputsFolder(workspace);
    // This renames a new file into place, and so follows no link.
    await ifExists(writeDurably(join(outputsFolder(workspace), id), text, 0o400));
  }
}
