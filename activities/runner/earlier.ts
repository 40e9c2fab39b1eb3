// After an upgrade, the runner of the earlier version finishes the jobs that it has, and gets no new ones.
import { existsSync } from 'node:fs';
import type { Socket } from 'node:net';
import { connectIfListening, exchange } from './connect.ts';
import type { CommandResult } from './jobs.ts';
import { clearLeftovers } from './leftovers.ts';
import { liveOwner } from './owner.ts';
import { Records } from './records.ts';
import type { RunnerPaths } from './wire.ts';

/** Connects to the one of these runners that is doing the key's job, if any is. */
export async function connectIfDoing(earlier: RunnerPaths[], key: string): Promise<Socket | undefined> {
  // A runner that ends in good order takes its sockets along.
  for (const paths of earlier.filter(({ sockets }) => existsSync(sockets))) {
    if (!(await liveOwner(paths.folder))) await clearLeftovers(paths);
    else if (await isDoing(paths, key)) return connectIfListening(paths);
  }
  return undefined;
}

async function isDoing(paths: RunnerPaths, key: string): Promise<boolean> {
  const record = await new Records(paths.jobs).read(key);
  // Asked about a later runner's claim, it would take that for a dead runner's, and finish the changes a second time.
  if (record && (record.outcome || record.version !== paths.version)) return false;
  const socket = await connectIfListening(paths);
  const reply = socket && (await exchange(socket, { type: 'watch', key, from: 0, waitMs: 0 }));
  return reply?.type === 'result' && (reply.value as CommandResult | undefined)?.status === 'running';
}
