import { lstat, mkdir, readFile, readdir, realpath, rm } from 'node:fs/promises';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { hasCode, ifExists, messageOf } from '../system/errors.ts';
import { writeDurably } from '../system/files.ts';
import { sha256 } from '../system/hash.ts';
import type { ChangesJob, ChangesResult } from './jobs.ts';

type File = ChangesJob['files'][number];

class Refusal extends Error {}

/**
 * Brings each file from its `before` to its `after`, so doing it again finishes an interrupted attempt.
 * All files are checked before any is written.
 */
export async function applyChanges({ root, files, note }: ChangesJob): Promise<ChangesResult> {
  try {
    const realRoot = await realpath(root);
    const pending: File[] = [];
    for (const file of files) if (await isPending(file, realRoot)) pending.push(file);
    for (const file of pending) await write(file, realRoot);
    return { status: 'applied', note };
  } catch (error) {
    const lasting = hasCode(error, 'EACCES', 'EPERM', 'EEXIST', 'ENOTDIR', 'ENAMETOOLONG', 'ELOOP');
    if (lasting || error instanceof Refusal) return { status: 'refused', problem: messageOf(error) };
    throw error;
  }
}

/** Removes the half-written copies that a runner's death may have left beside the files. */
export async function removeDrafts({ root, files }: ChangesJob): Promise<void> {
  for (const { path } of files) {
    const folder = await realPath(dirname(path));
    if (!isInside(folder, await realpath(root))) continue;
    const names = (await ifExists(readdir(folder))) ?? [];
    for (const name of names) if (name.startsWith('.belay-draft-')) await rm(join(folder, name));
  }
}

async function isPending(file: File, root: string): Promise<boolean> {
  const path = await locate(file, root);
  const stats = await ifExists(lstat(path));
  if (stats && !stats.isFile()) throw new Refusal(`${file.path} is not a regular file.`);
  const now = stats && sha256(await readFile(path));
  if (now === sha256(Buffer.from(file.after, 'base64'))) return false;
  if (now === file.before) return true;
  throw new Refusal(`${file.path} has changed since this edit was worked out. Read it again, then retry.`);
}

async function write(file: File, root: string): Promise<void> {
  const path = await locate(file, root);
  await mkdir(dirname(path), { recursive: true });
  const mode = (await ifExists(lstat(path)))?.mode ?? 0o644;
  await writeDurably(path, Buffer.from(file.after, 'base64'), mode & 0o777);
}

/** A command may have swapped a folder for a symlink since the tool resolved the path. */
async function locate(file: File, root: string): Promise<string> {
  const path = await realPath(resolve(root, file.path));
  if (isInside(path, root)) return path;
  throw new Refusal(`${file.path} leads outside the workspace, ${root}.`);
}

async function realPath(path: string): Promise<string> {
  return (await ifExists(realpath(path))) ?? join(await realPath(dirname(path)), basename(path));
}

function isInside(path: string, root: string): boolean {
  return (path + sep).startsWith(root + sep);
}
