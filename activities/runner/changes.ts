import { renameSync, rmdirSync, rmSync } from 'node:fs';
import { access, constants, lstat, mkdir, readFile, readdir, realpath, rm } from 'node:fs/promises';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { hasCode, ifExists, messageOf } from '../system/errors.ts';
import { DRAFT_PREFIX, syncFolder, writeDraft } from '../system/files.ts';
import { sha256 } from '../system/hash.ts';
import type { ChangesJob, ChangesResult } from './jobs.ts';

type File = ChangesJob['files'][number];

/** A change that needs only a rename or, without a draft, a removal. */
interface Prepared {
  path: string;
  draft?: string;
}

class Refusal extends Error {}

/**
 * Brings each file from its `before` to its `after`, so doing it again finishes an interrupted attempt.
 * All that can fail, such as a file that has changed or a full disk, fails before the first file is replaced.
 */
export async function applyChanges(job: ChangesJob): Promise<ChangesResult> {
  try {
    const root = await realpath(job.root);
    const pending: File[] = [];
    for (const file of job.files) if (await isPending(file, root)) pending.push(file);
    const prepared: Prepared[] = [];
    for (const file of pending) prepared.push(await prepare(file, root));
    await commit(prepared, root);
    return { status: 'applied', note: job.note };
  } catch (error) {
    await removeDrafts(job).catch(() => {});
    const lasting = hasCode(error, 'EACCES', 'EPERM', 'EEXIST', 'ENOENT', 'ENOTDIR', 'ENAMETOOLONG', 'ELOOP');
    if (lasting || error instanceof Refusal) return { status: 'refused', problem: messageOf(error) };
    throw error;
  }
}

/** Removes the copies that a failure or a runner's death may have left beside the files. */
export async function removeDrafts({ root, files }: ChangesJob): Promise<void> {
  for (const given of new Set(files.map(({ path }) => dirname(path)))) {
    const folder = await realPath(given);
    if (!isInside(folder, await realpath(root))) continue;
    const names = (await ifExists(readdir(folder))) ?? [];
    for (const name of names) if (name.startsWith(DRAFT_PREFIX)) await rm(join(folder, name));
  }
}

async function isPending(file: File, root: string): Promise<boolean> {
  const path = await locate(file, root);
  const stats = await ifExists(lstat(path));
  if (stats && !stats.isFile()) throw new Refusal(`${file.path} is not a regular file.`);
  const now = stats && sha256(await readFile(path));
  if (now === (file.after === undefined ? undefined : sha256(Buffer.from(file.after, 'base64'))))
    return false;
  if (now === file.before) return true;
  throw new Refusal(`${file.path} has changed since this edit was worked out. Read it again, then retry.`);
}

async function prepare(file: File, root: string): Promise<Prepared> {
  const path = await locate(file, root);
  if (file.after === undefined) {
    await access(dirname(path), constants.W_OK);
    return { path };
  }
  await mkdir(dirname(path), { recursive: true });
  const mode = (await ifExists(lstat(file.modeFrom ?? path)))?.mode ?? 0o644;
  return { path, draft: await writeDraft(path, Buffer.from(file.after, 'base64'), mode & 0o777) };
}

async function commit(prepared: Prepared[], root: string): Promise<void> {
  for (const { path, draft } of prepared) {
    if (draft) renameSync(draft, path);
    else rmSync(path);
  }
  for (const folder of new Set(prepared.map(({ path }) => dirname(path)))) await syncFolder(folder);
  for (const { path, draft } of prepared) if (!draft) removeEmptyFolders(dirname(path), root);
}

/** As git does. Python would still import an empty folder as a package. */
function removeEmptyFolders(folder: string, root: string): void {
  try {
    for (let at = folder; at !== root; at = dirname(at)) rmdirSync(at);
  } catch {
    // It is not empty, or has gone already.
  }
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
