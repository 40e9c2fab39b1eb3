import { randomUUID } from 'node:crypto';
import {
  closeSync,
  existsSync,
  fchmodSync,
  fsync,
  linkSync,
  lstatSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import { chmod, mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { BelayError, hasCode } from './errors.ts';

export const DRAFT_PREFIX = '.belay-draft-';

const STALE_LOCK_MS = 2000;

/** For a small file of Belay's own, which is read in less time than it takes to hand that to the thread pool. */
export function readIfExists(path: string): string | undefined {
  try {
    // Most are absent, and an error costs more than a look.
    return statSync(path, { throwIfNoEntry: false }) && readFileSync(path, 'utf8');
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) return undefined;
    throw error;
  }
}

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

/** Like `writeDurably`, but only if the file still holds `expected` (undefined: is absent). Returns whether it did. */
export async function swapDurably(
  path: string,
  expected: string | undefined,
  content: string,
): Promise<boolean> {
  let isUnchanged = false;
  await publish(path, content, 0o600, (draft) =>
    whileLocked(`${path}.lock`, () => {
      isUnchanged = readIfExists(path) === expected;
      if (isUnchanged) renameSync(draft, path);
    }),
  );
  return isUnchanged;
}

/** Makes a folder that only this user can enter, and refuses one that another user put in its place. */
export async function makePrivateFolder(path: string): Promise<void> {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory())
    await mkdir(path, { recursive: true, mode: 0o700 });
  const { uid, mode } = lstatSync(path);
  if (uid !== process.getuid?.()) {
    throw new BelayError(`${path} belongs to another user. Remove it, then try again.`);
  }
  if (mode & 0o077) await chmod(path, 0o700);
}

async function publish(
  path: string,
  content: string | Uint8Array,
  mode: number,
  place: (draft: string, path: string) => Promise<void> | void,
): Promise<void> {
  const draft = await writeDraft(path, content, mode);
  try {
    await place(draft, path);
  } finally {
    if (existsSync(draft)) unlinkSync(draft);
  }
  await syncFolder(dirname(path));
}

/** Writes `content` to a new file beside `path`, from where a rename can put it in place. Returns that file. */
export async function writeDraft(path: string, content: string | Uint8Array, mode: number): Promise<string> {
  const draft = join(dirname(path), DRAFT_PREFIX + randomUUID());
  const descriptor = openSync(draft, 'wx', mode);
  try {
    await writeAndSync(descriptor, (file) => {
      writeFileSync(file, content);
      fchmodSync(file, mode);
    });
    return draft;
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
}

export async function syncFolder(folder: string): Promise<void> {
  await writeAndSync(openSync(folder, 'r'), () => {});
}

/** `act` is synchronous and brief, so a lock that has grown old was left by a process that died. */
async function whileLocked(lock: string, act: () => void): Promise<void> {
  for (;;) {
    try {
      closeSync(openSync(lock, 'wx'));
      break;
    } catch (error) {
      if (!hasCode(error, 'EEXIST')) throw error;
    }
    const lockedAt = statSync(lock, { throwIfNoEntry: false })?.mtimeMs;
    if (lockedAt !== undefined && Math.abs(Date.now() - lockedAt) > STALE_LOCK_MS)
      rmSync(lock, { force: true });
    else await sleep(1);
  }
  try {
    act();
  } finally {
    rmSync(lock, { force: true });
  }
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
