import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { gitFailure, lookUp, tryGit, usersDatabase, type Database } from './git.ts';
import { sessionRef } from './names.ts';

export function readRef(repo: Database, ref: string): Promise<string | undefined> {
  return lookUp(usersDatabase(repo), ref);
}

/** Moves `ref` to `to` if it is at `from` (undefined: absent). Returns whether it is at `to` now. */
export async function swapRef(
  repo: Database,
  ref: string,
  from: string | undefined,
  to: string,
): Promise<boolean> {
  const failure = await updateRef(repo, ref, to, from ?? '');
  if (!failure) return true;
  const actual = await readRef(repo, ref);
  if (actual === from) throw failure;
  return actual === to;
}

/** Moves a ref that only one job at a time writes, from wherever it is. */
export async function setRef(repo: Database, ref: string, to: string): Promise<void> {
  const failure = await updateRef(repo, ref, to);
  if (failure) throw failure;
}

async function updateRef(repo: Database, ref: string, ...values: string[]): Promise<Error | undefined> {
  const args = ['update-ref', '--no-deref', '-m', 'belay', ref, ...values];
  let result = await tryGit(usersDatabase(repo), args);
  if (result.stderr.includes(".lock': File exists")) {
    // Git has already waited longer than a live process holds this lock, so a killed one left it behind.
    await rm(join(repo.gitDir, `${ref}.lock`), { force: true });
    result = await tryGit(usersDatabase(repo), args);
  }
  return result.ok ? undefined : gitFailure(usersDatabase(repo), args, result.stderr);
}

/** Saves a commit from git's garbage collection, when no other ref leads to it. */
export async function keepAlive(repo: Database, id: string, commit: string): Promise<void> {
  await swapRef(repo, sessionRef(id, `kept/${commit}`), undefined, commit);
}
