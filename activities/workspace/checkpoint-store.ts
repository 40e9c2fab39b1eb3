// Checkpoints are kept outside the user's repository, and their objects enter it only as work is delivered. A
// repository without a `checkpoints` folder holds them itself, under refs.
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ifExists } from '../system/errors.ts';
import { makePrivateFolder, writeDurably } from '../system/files.ts';
import { database, git, lookUp, streamGit, usersDatabase, type Database } from './git.ts';
import { escapeId, sessionRef } from './names.ts';
import { keepAlive, readRef, swapRef } from './refs.ts';
import type { Submodule } from './repo.ts';
import type { Workspace } from './workspace.ts';

/** The commit that a workspace began with, and its latest. */
type Mark = 'start' | 'checkpoint';

export async function openCheckpointStore({ checkpoints }: Database): Promise<void> {
  if (checkpoints) await makePrivateFolder(join(checkpoints, 'objects/pack'));
}

export function readMark(ws: Workspace, mark: Mark): Promise<string | undefined> {
  const file = markFile(ws, mark);
  return file ? ifExists(readFile(file, 'utf8')) : readRef(ws.repo, markRef(ws, mark));
}

/** The marked commit stays safe from git's garbage collection. `parent` is one that it descends from. */
export async function setMark(ws: Workspace, mark: Mark, commit: string, parent?: string): Promise<void> {
  const file = markFile(ws, mark);
  if (file) return writeDurably(file, commit);
  const last = await readMark(ws, mark);
  if (last === commit) return;
  if (last && last !== parent) await keepAlive(ws.repo, ws.id, last);
  await swapRef(ws.repo, markRef(ws, mark), last, commit);
}

function markFile({ repo, id, name }: Workspace, mark: Mark): string | undefined {
  return repo.checkpoints && join(repo.checkpoints, `${escapeId(id)}.${escapeId(name)}.${mark}`);
}

function markRef({ id, name }: Workspace, mark: Mark): string {
  return sessionRef(id, `workspaces/${escapeId(name)}/${mark}`);
}

/**
 * Git does not write an object that the user's repository happens to hold, and may prune it there later. This copies
 * those that a commit or a tree has beyond its `parent`.
 */
export async function keepBorrowedObjects(repo: Database, top: string, parent: string): Promise<void> {
  const objects = repo.checkpoints && join(repo.checkpoints, 'objects');
  if (!objects) return;
  const borrowed = (await listObjects(repo, [top, `^${parent}`])).filter(
    (object) => !existsSync(join(objects, object.slice(0, 2), object.slice(2))),
  );
  if (borrowed.length > 0)
    await git(database(repo), ['pack-objects', '--quiet', join(objects, 'pack/pack')], lines(borrowed));
}

type Parent = Database & { submodules: Submodule[] };

/** Gives the user's repository, and its submodules, all that `commit` needs. Call it before a ref moves there. */
export async function deliverObjects(repo: Parent, id: string, commit: string): Promise<boolean> {
  const { checkpoints, submodules } = repo;
  const range = [commit, '--not', '--glob=refs/*'];
  const objects = checkpoints ? await listObjects(repo, range) : [];
  if (objects.length === 0) return false;
  const commits = submodules.length > 0 ? await git(database(repo), ['rev-list', ...range]) : '';
  for (const { path, gitDir, submodules: nested } of submodules) {
    if (!gitDir) continue;
    const inner = { gitDir, checkpoints, submodules: nested };
    for (const parent of commits.split('\n')) {
      const link = await lookUp(database(repo), `${parent}:${path}`);
      const isKnown = link && (await lookUp(database(inner), `${link}^{commit}`));
      if (isKnown && (await deliverObjects(inner, id, link))) await keepAlive(inner, id, link);
    }
  }
  const pack = streamGit(database(repo), ['pack-objects', '--quiet', '--stdout'], lines(objects));
  await git(usersDatabase(repo), ['unpack-objects', '-q'], pack);
  return true;
}

async function listObjects(repo: Database, range: string[]): Promise<string[]> {
  const flags = ['--objects', '--no-object-names', '--missing=allow-any'];
  return (await git(database(repo), ['rev-list', ...flags, ...range])).split('\n').filter(Boolean);
}

function lines(objects: string[]): string {
  return `${objects.join('\n')}\n`;
}
