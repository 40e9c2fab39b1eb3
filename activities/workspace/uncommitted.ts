// What a workspace holds beside the files of its checkpoint.

import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { basename, join, normalize } from 'node:path';
import { promisify } from 'node:util';
import { exists, isRealFolder } from './folders.ts';
import { rawFields, shown } from './git.ts';
import { submoduleTracker, type Tracker } from './tracker.ts';

/** Tools rewrite these as they run, and work the same without them. */
const CACHES = [
  '__pycache__',
  '.cache',
  '.vite',
  '.vite-temp',
  '.vitest',
  '.tmp',
  '.pytest_cache',
  '.DS_Store',
];

export function isCache(path: string): boolean {
  return CACHES.includes(basename(path));
}

/** All paths that the private index lacks, ignored or not. A folder with nothing tracked in it is one path. */
export async function uncommittedPaths(tracker: Tracker): Promise<string[]> {
  const raw = await rawFields(tracker.context, ['ls-files', '-z', '--others', '--directory']);
  const paths = raw.map((path) => tracker.prefix + shown(path).replace(/\/$/, ''));
  for (const submodule of tracker.submodules) {
    const inner = submodule.gitDir && submoduleTracker(tracker, submodule, submodule.gitDir);
    if (inner && (await exists(inner.index)) && (await isRealFolder(tracker.root, submodule.path)))
      paths.push(...(await uncommittedPaths(inner)));
  }
  return paths;
}

/** The files under `paths` that were written after the file `mark`, outside caches and the folders named `skipped`. */
export async function writtenSince(
  root: string,
  paths: string[],
  mark: string,
  skipped: string[] = [],
): Promise<string[]> {
  const present = paths.filter((path) => existsSync(join(root, path))).map((path) => `./${path}`);
  if (present.length === 0) return [];
  const names = [...CACHES, ...skipped].flatMap((name) => ['-o', '-name', name]).slice(1);
  const tests = ['(', ...names, ')', '-prune', '-o', '!', '-type', 'd', '-cnewer', mark, '-print0'];
  // A folder that cannot be entered makes `find` fail, once it has listed the rest.
  const { stdout } = await promisify(execFile)('find', [...present, ...tests], {
    cwd: root,
    maxBuffer: Infinity,
  }).catch((error: Error & { stdout?: string }) => ({ stdout: error.stdout ?? '' }));
  return stdout
    .split('\0')
    .slice(0, -1)
    .map((path) => normalize(path));
}
