// Node's `realpathSync` stops following links if the last file that `stat` or `rm` looked at was a socket or a pipe.
// A library that is imported next is then loaded through its link in the build's copy, where it cannot find its own
// dependencies, and Node remembers that failure for as long as the process lives.
import { rmSync, statSync } from 'node:fs';

/** Removes a socket, a pipe, or a folder of them. */
export function removeSpecialFiles(path: string): void {
  rmSync(path, { recursive: true, force: true });
  forgetSpecialFiles();
}

/** For after the removal of a folder that may have held some. */
export function forgetSpecialFiles(): void {
  statSync('/');
}
