import { lstat, readFile, rename, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { ifExists } from '../system/errors.ts';
import { exists, isRealFolder } from './folders.ts';
import { tryGit, usersDatabase, withEnv } from './git.ts';
import { bookkeeping, type Workspace } from './workspace.ts';

const checkedAt = new LRUCache<string, string>({ max: 1000 });

/**
 * The agent's clone has the user's branches, and borrows their objects. This drops those that the user has since
 * deleted and pruned, which would make `git log --all` fail.
 */
export async function dropPrunedRefs(ws: Workspace): Promise<void> {
  if (ws.inPlace) return;
  const folders = ['', 'objects', 'objects/pack'].map((name) => ifExists(stat(join(ws.repo.gitDir, name))));
  const stamp = (await Promise.all(folders)).map((stats) => stats?.mtimeMs).join();
  if (checkedAt.get(ws.folder) === stamp) return;
  checkedAt.set(ws.folder, stamp);

  const shared = await ifExists(readFile(bookkeeping(ws, 'shared-refs'), 'utf8'));
  if (!shared || !(await exists(ws.repo.gitDir))) return;
  const offline = withEnv(usersDatabase(ws.repo), { GIT_NO_LAZY_FETCH: '1' });
  const { stdout } = await tryGit(offline, ['cat-file', '--batch-check'], shared.replace(/ .*/g, ''));
  const pruned = new Set(stdout.toString().match(/^\w+(?= missing$)/gm));
  const packed = join(ws.root, '.git/packed-refs');
  if (pruned.size === 0 || !(await isRealFolder(ws.root, '.git'))) return;
  if (!(await ifExists(lstat(packed)))?.isFile()) return;

  const kept = (await readFile(packed, 'utf8')).replace(/^(\w+) .*\n(\^.*\n)?/gm, (entry, object: string) =>
    pruned.has(object) ? '' : entry,
  );
  await writeFile(bookkeeping(ws, 'packed-refs'), kept);
  await rename(bookkeeping(ws, 'packed-refs'), packed);
}
