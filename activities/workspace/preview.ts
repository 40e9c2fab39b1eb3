import { mkdir, mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { checkOut } from './checkout.ts';
import { removeFolder } from './folders.ts';
import { prepareSparse } from './sparse.ts';
import { trackerOf } from './tracker.ts';
import { bookkeeping, type Workspace } from './workspace.ts';

/** Lends `use` the files that `ws` would start with, though no session makes it. */
export async function previewWorkspace<T>(
  ws: Workspace,
  dirty: boolean,
  use: (preview: Workspace) => Promise<T>,
): Promise<T> {
  const { head } = ws.repo;
  if (ws.inPlace || dirty || !head) return use(atCheckout(ws));
  const folder = await mkdtemp(join(tmpdir(), 'belay-preview-'));
  const repo = { ...ws.repo, checkpoints: undefined, submodules: [] };
  const preview = { ...ws, repo, folder, root: join(folder, 'files') };
  try {
    await Promise.all([mkdir(preview.root), mkdir(bookkeeping(preview))]);
    await prepareSparse(preview);
    await checkOut(trackerOf(preview), head, false);
    return await use(preview);
  } finally {
    await removeFolder(folder);
  }
}

/** A workspace that has yet to be made, with the user's checkout standing in for its files. For reading only. */
export function atCheckout(ws: Workspace): Workspace {
  return { ...ws, root: ws.repo.root, layout: undefined, repo: { ...ws.repo, checkpoints: undefined } };
}
