import { randomUUID } from 'node:crypto';
import { chmod, link, lstat, mkdir, open, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { BelayError, hasCode } from './errors.ts';

/** Replaces the file whole or not at all, and returns once that would survive a power cut. */
export async function writeDurably(path: string, content: string | Uint8Array, mode = 0o600): Promise<void> {
  await publish(path, content, mode, rename);
}

/** Like `writeDurably`, but leaves an existing file alone. Returns whether this call made the file. */
export async function createDurably(path: string, content: string | Uint8Array): Promise<boolean> {
  try {
    await publish(path, content, 0o600, link);
    return true;
  } catch (error) {
    if (hasCode(error, 'EEXIST')) return false;
    throw error;
  }
}

/** Makes a folder that only this user can enter, and refuses one that another user put in its place. */
export async function makePrivateFolder(path: string): Promise<void> {
  await mkdir(path, { recursive: true, mode: 0o700 });
  const { uid, mode } = await lstat(path);
  if (uid !== process.getuid?.()) {
    throw new BelayError(`${path} belongs to another user. Remove it, then try again.`);
  }
  if (mode & 0o077) await chmod(path, 0o700);
}

async function publish(
  path: string,
  content: string | Uint8Array,
  mode: number,
  place: (draft: string, path: string) => Promise<void>,
): Promise<void> {
  const draft = join(dirname(path), `.belay-draft-${randomUUID()}`);
  try {
    const file = await open(draft, 'wx', mode);
    try {
      await file.writeFile(content);
      await file.chmod(mode);
      await file.sync();
    } finally {
      await file.close();
    }
    await place(draft, path);
  } finally {
    await rm(draft, { force: true });
  }
  const folder = await open(dirname(path));
  await folder.sync().finally(() => folder.close());
}
