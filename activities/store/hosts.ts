// The hosts that take work. A host is a home: a worker that restarts in it finds its workspaces and jobs again.
import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { VERSION } from '../../workflows/protocol/version.ts';
import type { SandboxCheck } from '../runner/sandbox/check.ts';
import { createDurably, makePrivateFolder } from '../system/files.ts';
import { sha256 } from '../system/hash.ts';
import type { Home } from '../system/home.ts';
import type { Store } from './store.ts';

const LONGEST_BEAT_MS = 5000;
const BEATS_MISSED = 3;

export interface Host {
  name: string;
  /** The task queue that it shares with the other hosts, and the one that is its alone. */
  sharedQueue: string;
  ownQueue: string;
  /** Where its workspaces are. */
  workspaces: string;
  plainWorkspaces: string;
  /** How long it may be away before they move to other hosts. */
  timeoutMs: number;
}

export interface Presence extends Host {
  /** That of its worker. */
  version: number;
  seenAt: number;
  /** How many activities it is running. */
  load: number;
  draining: boolean;
  /** Whether it can sandbox commands. Workers of the first release do not say. */
  sandbox?: SandboxCheck;
}

export async function thisHost(home: Home, sharedQueue: string, timeoutMs: number): Promise<Host> {
  const file = join(home.root, 'host');
  await makePrivateFolder(home.root);
  await createDurably(file, `${hostname()}-${randomBytes(3).toString('hex')}`);
  const name = (await readFile(file, 'utf8')).trim();
  return {
    name,
    sharedQueue,
    ownQueue: `${sharedQueue}@${name}`,
    workspaces: home.workspaces,
    plainWorkspaces: home.plainWorkspaces,
    timeoutMs,
  };
}

export function beatMs({ timeoutMs }: Host): number {
  return Math.min(LONGEST_BEAT_MS, timeoutMs / BEATS_MISSED);
}

export function announce(store: Store, presence: Presence): Promise<void> {
  return store.put(tableOf(presence), presence.name, presence);
}

/** The hosts on the same task queue that have not been away for longer than they may. The others are struck off. */
export async function roster(store: Store, host: Host): Promise<Presence[]> {
  const all = await store.list<Presence>(tableOf(host));
  const gone = all.filter(({ seenAt, timeoutMs }) => Date.now() - seenAt > timeoutMs);
  await Promise.all(gone.map(({ name }) => store.delete(tableOf(host), name)));
  return all.filter((presence) => !gone.includes(presence));
}

export async function workingHosts(store: Store, sharedQueue: string): Promise<Presence[]> {
  return (await store.list<Presence>(tableOf({ sharedQueue }))).filter(takesWork);
}

export function takesWork(presence: Presence): boolean {
  return (
    presence.version === VERSION &&
    !presence.draining &&
    Date.now() - presence.seenAt <= BEATS_MISSED * beatMs(presence)
  );
}

function tableOf({ sharedQueue }: Pick<Host, 'sharedQueue'>): string {
  return `hosts/${sha256(sharedQueue).slice(0, 16)}`;
}
