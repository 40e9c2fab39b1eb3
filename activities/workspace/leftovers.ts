// What the user's own files and commands leave in the workspace is not the agent's work, and stays out of its result.

import { existsSync, lstatSync } from 'node:fs';
import { appendFile, readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { ifExists } from '../system/errors.ts';
import { writeDurably } from '../system/files.ts';
import { installedDependencies } from './dependencies.ts';
import { rawFields, shown } from './git.ts';
import { openIndex, trackerOf } from './tracker.ts';
import { bookkeeping, type Workspace } from './workspace.ts';

/** The bookkeeping by which a workspace knows that it has been set up. */
export const SETUP_RECORDS = ['set-up-with', 'installed', 'set-up-files'];

/** For each file that a setup made, what tells that it has not been written since. */
type Stamps = Record<string, string | undefined>;

/** The dependencies, and the user's untracked files, which were copied in or were there already. */
export async function localPaths(ws: Workspace): Promise<string[]> {
  const list = await ifExists(readFile(bookkeeping(ws, 'local-files'), 'utf8'));
  return list?.split('\0').filter(Boolean) ?? [];
}

/**
 * A test for the paths that stay out of checkpoints, even if the agent empties .gitignore. Local files may be secrets,
 * and a rewind would delete them. A setup's file is the agent's once the agent has written to it.
 */
export async function localFiles(ws: Workspace): Promise<(path: string) => boolean> {
  const [paths, stamps] = [new Set(await localPaths(ws)), await readStamps(ws)];
  return (path) =>
    path.split('/').some((_, depth, parts) => paths.has(parts.slice(0, depth + 1).join('/'))) ||
    (Object.hasOwn(stamps, path) && stamps[path] === stampOf(ws, path));
}

/** Keeps what has appeared since the last checkpoint out of later ones, without deleting it. Returns its paths. */
export async function disownNewFiles(ws: Workspace, checkpoint: string): Promise<string[]> {
  const tracker = trackerOf(ws);
  await openIndex(tracker, checkpoint);
  const others = async (...flags: string[]): Promise<string[]> => {
    const paths = await rawFields(tracker.context, [
      'ls-files',
      '-z',
      '--others',
      '--exclude-standard',
      ...flags,
    ]);
    return paths.map(shown);
  };
  const isLocal = await localFiles(ws);
  const files = (await others()).filter((path) => !isLocal(path));
  const outermost = (await others('--directory', '--no-empty-directory')).map((path) =>
    path.replace(/\/$/, ''),
  );
  // Git does not list the files of a repository that the setup has cloned.
  const cloned = files.flatMap((path) => (path.endsWith('/') ? path.slice(0, -1) : []));
  const whole = [...(await installedDependencies(ws.root, outermost)), ...cloned];
  await appendFile(bookkeeping(ws, 'local-files'), whole.map((path) => `\0${path}`).join(''));
  await stamp(
    ws,
    files.filter((path) => !whole.some((folder) => path.startsWith(`${folder}/`))),
  );
  return outermost.filter((path) => files.some((file) => file === path || file.startsWith(`${path}/`)));
}

/** For after one of the user's checks: what that has written to a setup's files does not make them the agent's. */
export async function disownAgain(ws: Workspace): Promise<void> {
  await stamp(ws, Object.keys(await readStamps(ws)));
}

async function stamp(ws: Workspace, paths: string[]): Promise<void> {
  if (paths.length === 0) return;
  const stamps = Object.fromEntries(paths.map((path) => [path, stampOf(ws, path)]));
  await writeDurably(
    bookkeeping(ws, 'set-up-files'),
    JSON.stringify({ ...(await readStamps(ws)), ...stamps }),
  );
}

async function readStamps(ws: Workspace): Promise<Stamps> {
  return JSON.parse((await ifExists(readFile(bookkeeping(ws, 'set-up-files'), 'utf8'))) ?? '{}') as Stamps;
}

function stampOf(ws: Workspace, path: string): string | undefined {
  const stats =
    existsSync(join(ws.root, dirname(path), '/')) &&
    lstatSync(join(ws.root, path), { throwIfNoEntry: false });
  return stats ? `${stats.size} ${stats.mtimeMs}` : undefined;
}
