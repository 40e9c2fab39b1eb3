import { readlink } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { BelayError, hasCode } from '../system/errors.ts';
import type { Access } from './access.ts';
import { spellAsOnDisk } from './lookalikes.ts';

// The limits of Linux itself.
export const MAX_PATH_LENGTH = 4096;
const MAX_LINKS = 40;

export type Resolver = (path: string) => Promise<string>;

/**
 * Where `path` really leads, starting from `root`, above which there must be no link. Unlike `realpath` it accepts what does not exist yet,
 * and follows a dangling link, since a write would create that link's target. If commands see `root` at `mountedAt`,
 * a path leads where it does for them.
 */
export function resolvePath(
  root: string,
  path: string,
  userHome = homedir(),
  mountedAt?: string,
): Promise<string> {
  return followLinks(linkTarget, root, path, userHome, mountedAt);
}

/** `resolvePath` from the top, for many paths at one moment. It looks only once at the folders that they share. */
export function batchResolver(): Resolver {
  const targets = new Map<string, Promise<string | undefined>>();
  const sharedTarget: typeof linkTarget = (path) => {
    const target = targets.get(path) ?? linkTarget(path);
    targets.set(path, target);
    return target;
  };
  return (path) => followLinks(sharedTarget, '/', path, homedir());
}

/** `resolvePath` for a path that a model gave, which may only look like the real one. Permission and tools both go by this. */
export async function resolveGivenPath(
  root: string,
  given: string,
  userHome = homedir(),
  mountedAt?: string,
): Promise<string> {
  const resolve = (path: string): Promise<string> => resolvePath(root, path, userHome, mountedAt);
  return resolve(await spellAsOnDisk(given, resolve));
}

/** What a tool says that it needs, with each path resolved as `decide` expects it. */
export function resolveAccess(
  root: string,
  access: Access[],
  userHome = homedir(),
  mountedAt?: string,
): Promise<Access[]> {
  return Promise.all(
    access.map(async (one) =>
      'path' in one ? { ...one, path: await resolveGivenPath(root, one.path, userHome, mountedAt) } : one,
    ),
  );
}

export function expandHome(path: string, userHome: string): string {
  return path === '~' || path.startsWith('~/') ? userHome + path.slice(1) : path;
}

/** The part of `path` below `folder`: empty for the folder itself, undefined for a path outside it. */
export function below(folder: string, path: string): string | undefined {
  if (path === folder) return '';
  const prefix = folder.endsWith('/') ? folder : `${folder}/`;
  return path.startsWith(prefix) ? path.slice(prefix.length) : undefined;
}

export function isInside(folder: string, path: string): boolean {
  return below(folder, path) !== undefined;
}

async function followLinks(
  targetOf: typeof linkTarget,
  root: string,
  path: string,
  userHome: string,
  mountedAt?: string,
): Promise<string> {
  if (path.length > MAX_PATH_LENGTH || path.includes('\0')) {
    throw new BelayError(`A path may have at most ${MAX_PATH_LENGTH} characters, and no NUL.`);
  }
  const expanded = expandHome(path, userHome);
  // Not `join`, which would fold `link/..` away before the link is followed.
  const ahead = (isAbsolute(expanded) ? expanded : `${basename(root)}/${expanded}`).split('/');
  let reached = isAbsolute(expanded) ? '/' : dirname(root);
  let links = 0;

  for (let name = ahead.shift(); name !== undefined; name = ahead.shift()) {
    const seen = join(mountedAt && reached === root && name === '..' ? mountedAt : reached, name);
    const next = seen === mountedAt ? root : seen;
    const target = await targetOf(next);
    if (target === undefined) {
      reached = next;
      continue;
    }
    if (++links > MAX_LINKS) throw new BelayError(`${path} leads through a loop of symbolic links.`);
    reached = isAbsolute(target) ? '/' : dirname(next);
    ahead.unshift(...target.split('/'));
  }
  return reached;
}

async function linkTarget(path: string): Promise<string | undefined> {
  try {
    return await readlink(path);
  } catch (error) {
    // Either it is no link, or whoever opens the path will meet the same error.
    if (hasCode(error, 'EINVAL', 'ENOENT', 'ENOTDIR', 'EACCES', 'EPERM', 'ENAMETOOLONG')) return undefined;
    throw error;
  }
}
