import { readFile, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { ifExists } from '../system/errors.ts';
import { createDurably } from '../system/files.ts';
import { type ProcessIdentity, identify, isAlive } from '../system/process.ts';

// The runner in charge is the one named in the highest-numbered owner file. Taking over means creating
// the next number, which only one process can do. Deleting a stale lock instead would be a race.

/** The runner in charge of `folder`, if it is alive. */
export async function liveOwner(folder: string): Promise<ProcessIdentity | undefined> {
  return liveOwnerAt(folder, await lastTurn(folder));
}

/** Makes this process the runner of `folder`, unless another is. */
export async function takeOver(folder: string): Promise<boolean> {
  const last = await lastTurn(folder);
  if (await liveOwnerAt(folder, last)) return false;
  const record = JSON.stringify({ version: 1, ...identify(process.pid) });
  if (!(await createDurably(ownerFile(folder, last + 1), record))) return false;
  // A process that slept through whole turns can recreate a number that has been tidied away.
  if ((await lastTurn(folder)) !== last + 1) return false;
  await rm(ownerFile(folder, last), { force: true });
  return true;
}

async function liveOwnerAt(folder: string, turn: number): Promise<ProcessIdentity | undefined> {
  const text = await ifExists(readFile(ownerFile(folder, turn), 'utf8'));
  const owner = text ? (JSON.parse(text) as ProcessIdentity) : undefined;
  return owner && isAlive(owner) ? owner : undefined;
}

async function lastTurn(folder: string): Promise<number> {
  const names = (await ifExists(readdir(folder))) ?? [];
  return Math.max(0, ...names.map((name) => Number(/^owner-(\d+)$/.exec(name)?.[1] ?? 0)));
}

function ownerFile(folder: string, turn: number): string {
  return join(folder, `owner-${turn}`);
}
