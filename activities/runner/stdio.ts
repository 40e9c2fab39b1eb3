import { execFileSync } from 'node:child_process';
import { constants, mkdtempSync, openSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { removeSpecialFiles } from '../system/special-files.ts';

// What Node calls a pipe is a socket, and on a socket `echo oops > /dev/stderr` and `cat /dev/stdin` fail.
// So commands get a real pipe to write to and a real file to read from.

export interface Pipe {
  /** Does not block. */
  read: number;
  write: number;
}

/** Making pipes takes a process, so they are made several at a time. */
const BATCH = 16;
const spare: Pipe[] = [];

export function openPipe(): Pipe {
  const pipe = spare.pop();
  if (pipe) return pipe;
  inScratchFolder((folder) => {
    const paths = Array.from({ length: BATCH }, (_, index) => join(folder, String(index)));
    execFileSync('mkfifo', paths, { stdio: 'pipe' });
    for (const path of paths) {
      const read = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
      spare.push({ read, write: openSync(path, constants.O_WRONLY) });
    }
  });
  return openPipe();
}

/** A descriptor from which `text` can be read. */
export function openInput(text: string | undefined): number {
  if (text === undefined) return openSync('/dev/null', 'r');
  return inScratchFolder((folder) => {
    writeFileSync(join(folder, 'input'), text);
    return openSync(join(folder, 'input'), 'r');
  });
}

function inScratchFolder<T>(use: (folder: string) => T): T {
  const folder = mkdtempSync(join(tmpdir(), 'belay-'));
  try {
    return use(folder);
  } finally {
    removeSpecialFiles(folder);
  }
}
