import { execFile } from 'node:child_process';
import { lstat, realpath, rm } from 'node:fs/promises';
import { join, relative, sep } from 'node:path';
import { promisify } from 'node:util';
import { hasCode, ifExists } from '../system/errors.ts';
import { forgetSpecialFiles } from '../system/special-files.ts';

const run = promisify(execFile);

export async function exists(path: string | Buffer): Promise<boolean> {
  return (await ifExists(lstat(path))) !== undefined;
}

export function isWithin(folder: string, path: string): boolean {
  return relative(folder, path).split(sep)[0] !== '..';
}

/** Whether `path` under `root` is a folder that is reached through no symbolic link. */
export async function isRealFolder(root: string, path: string): Promise<boolean> {
  const full = join(await realpath(root), path);
  return (await ifExists(lstat(full)))?.isDirectory() === true && (await realpath(full)) === full;
}

/** Also removes read-only folders, such as Go's module cache. */
export async function removeFolder(path: string): Promise<void> {
  try {
    await rm(path, { recursive: true, force: true, maxRetries: 3 });
  } catch (error) {
    if (!hasCode(error, 'EACCES', 'EPERM')) throw error;
    await run('chmod', ['-R', 'u+rwX', path]);
    await rm(path, { recursive: true, force: true });
  }
  forgetSpecialFiles();
}

/** Copies a file or a folder, sharing its blocks where the file system can. Links stay links. */
export async function copyOnWrite(from: string, to: string): Promise<void> {
  await run('cp', [process.platform === 'darwin' ? '-c' : '--reflink=auto', '-RPp', from, to]);
}
