// The runner: the one process that changes a workspace. Its client starts it, detached, with its paths
// and how long to stay when idle.
import { once } from 'node:events';
import { existsSync, rmSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { createServer, type Server } from 'node:net';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { keepOwnCopy } from '../system/build.ts';
import { describeError } from '../system/errors.ts';
import { makePrivateFolder } from '../system/files.ts';
import { JobTable } from './job-table.ts';
import { clearLeftovers } from './leftovers.ts';
import { takeOver } from './owner.ts';
import { findProcesses, MARK } from './processes.ts';
import { sandboxesHoldAnything } from './sandbox/sandbox.ts';
import { serve } from './serve.ts';
import { Services } from './services.ts';
import type { RunnerPaths } from './wire.ts';

const LOOK_AROUND_MS = 250;
/** How long it stays once its session has parked. A person who is watching may answer by then. */
const RESTING_MS = 2000;

const { paths, idleMs } = JSON.parse(process.argv[2] ?? '') as { paths: RunnerPaths; idleMs: number };
const jobTable = new JobTable(paths);
const services = new Services(paths);
let clients = 0;
let idleSince = performance.now();
let isResting = false;
let ending = false;

async function main(): Promise<void> {
  // So that a command's `pkill node` passes it by.
  process.title = 'belay-runner';
  await makePrivateFolder(paths.folder);
  if (!(await takeOver(paths.folder))) return;
  await keepOwnCopy();
  process.on('SIGTERM', () => void end());
  // Here the sandbox library can plant its placeholder files without harm.
  process.chdir(paths.folder);
  process.env[MARK] = paths.mark;
  await clearLeftovers(paths);
  await mkdir(paths.jobs, { recursive: true });

  let server = await listen();
  while (existsSync(paths.folder) && !isIdle()) {
    await sleep(LOOK_AROUND_MS);
    // Some systems sweep old files out of /tmp, and a job can run for days.
    if (!ending && !existsSync(paths.socket)) {
      server.close();
      server = await listen();
    }
  }
  await end();
}

async function listen(): Promise<Server> {
  const { sockets } = paths;
  for (const folder of [dirname(dirname(sockets)), dirname(sockets), sockets])
    await makePrivateFolder(folder);
  const server = createServer((socket) => {
    if (ending) return void socket.destroy();
    clients++;
    isResting = false;
    socket.on('close', () => {
      clients--;
      idleSince = performance.now();
    });
    serve(socket, jobTable, services, () => (isResting = true));
  });
  await once(server.listen(paths.socket), 'listening');
  return server;
}

function isIdle(): boolean {
  if (clients > 0 || jobTable.busy) idleSince = performance.now();
  const stayMs = isResting && !sandboxesHoldAnything() ? Math.min(RESTING_MS, idleMs) : idleMs;
  if (performance.now() - idleSince < stayMs) return false;
  idleSince = performance.now();
  isResting = false;
  // A server that a command left running lasts as long as the session.
  return findProcesses(`${paths.mark}/`).length === 0;
}

async function end(): Promise<void> {
  if (ending) return;
  ending = true;
  rmSync(paths.socket, { force: true });
  await jobTable.stopAll();
  await clearLeftovers(paths);
  process.exit(0);
}

main().catch((error) => {
  console.error(describeError(error).message);
  process.exit(1);
});
