import { openSync, statSync, watch, writeSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { ifExists } from '../system/errors.ts';
import { writeAndSync } from '../system/files.ts';
import type { Cursor, Page } from './store.ts';

// A log is a file of JSON lines, and a cursor is an offset in it.

const PAGE_BYTES = 256 * 1024;
const NEWLINE = 0x0a;
const RECHECK_MS = 250;

export async function appendLines(path: string, items: unknown[], sync: boolean): Promise<void> {
  // The first newline ends whatever half line a crash or a full disk has left.
  const lines = Buffer.from(`\n${items.map((item) => JSON.stringify(item)).join('\n')}\n`);
  // One write, so that the lines of two processes cannot interleave.
  const write = (file: number): void => {
    if (writeSync(file, lines) < lines.length)
      throw new Error(`The disk is full: could not append to ${path}`);
  };
  await writeAndSync(openSync(path, 'a', 0o600), write, sync);
}

export async function readLines<T>(path: string, cursor: Cursor): Promise<Page<T>> {
  const left = sizeOf(path) - cursor;
  const file = left > 0 && (await ifExists(open(path)));
  if (!file) return { items: [], cursor };
  try {
    for (let size = Math.min(left, PAGE_BYTES); ; size = Math.min(left, size * 4)) {
      const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(size), 0, size, cursor);
      const whole = buffer.subarray(0, bytesRead).lastIndexOf(NEWLINE) + 1;
      const items = buffer
        .toString('utf8', 0, whole)
        .split('\n')
        .flatMap(parseLine<T>);
      if (items.length > 0 || size === left) return { items, cursor: cursor + whole };
    }
  } finally {
    await file.close();
  }
}

export async function logGrown(path: string, cursor: Cursor, signal: AbortSignal): Promise<void> {
  const changed = new AbortController();
  const wake = (): void => changed.abort();
  signal.addEventListener('abort', wake);
  const watcher = watchIfPossible(path, wake);
  try {
    const size = sizeOf(path);
    // Bytes past the cursor may be only half a line, so even then the reader pauses briefly.
    if (!signal.aborted) await sleep(size > cursor ? 10 : RECHECK_MS, null, changed).catch(() => null);
  } finally {
    watcher?.close();
    signal.removeEventListener('abort', wake);
  }
}

/** Watching only shortens the wait, so a log that does not exist yet can do without it. */
function watchIfPossible(path: string, wake: () => void): { close(): void } | undefined {
  try {
    return watch(path, wake).on('error', wake);
  } catch {
    return undefined;
  }
}

function sizeOf(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.size ?? 0;
}

function parseLine<T>(line: string): T[] {
  try {
    return line ? [JSON.parse(line) as T] : [];
  } catch {
    return []; // Half a line. Its writer failed, and so writes it again.
  }
}
