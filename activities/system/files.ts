import { randomUUID } from 'node:crypto';
import { closeSync, fchmodSync, fsync, linkSync, openSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { chmod, lstat, mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { BelayError, hasCode } from './errors.ts';

/** Replaces the file whole or not at all, and returns once that would survive a power cut. */
export async function writeDurably(path: string, content: string | Uint8Array, mode = 0o600): Promise<void> {
  await publish(path, content, mode, renameSync);
}

/** Like `writeDurably`, but leaves an existing file alone. Returns whether this call made the file. */
export async function createDurably(path: string, content: string | Uint8Array): Promise<boolean> {
  try {
    await publish(path, content, 0o600, linkSync);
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
  place: typeof renameSync,
): Promise<void> {
  const draft = join(dirname(path), `.belay-draft-${randomUUID()}`);
  try {
    await writeAndSync(openSync(draft, 'wx', mode), (file) => {
      writeFileSync(file, content);
      fchmodSync(file, mode);
    });
    place(draft, path);
  } finally {
    rmSync(draft, { force: true });
  }
  await writeAndSync(openSync(dirname(path), 'r'), () => {});
}

/**
 * Only the wait for the disk leaves this thread. Each other call takes microseconds, which is less than
 * handing it to the thread pool would, and a step makes dozens.
 */
export async function writeAndSync(file: number, write: (file: number) => void, sync = true): Promise<void> {
  try {
    write(file);
    if (sync) await promisify(fsync)(file);
  } finally {
    closeSync(file);
  }
}
