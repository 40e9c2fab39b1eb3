// The runner: the one process that changes a workspace. Its client starts it, detached, with its place
// and how long to stay when idle.
import { once } from 'node:events';
import { existsSync, rmSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { type Server, createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { makePrivateFolder } from '../support/files.ts';
import { Board } from './board.ts';
import { clearLeftovers } from './leftovers.ts';
import { takeOver } from './owner.ts';
import { MARK, findProcesses } from './processes.ts';
import { serve } from './serve.ts';
import { type Place, describeError } from './wire.ts';

const LOOK_AROUND_MS = 250;

const { place, idleMs } = JSON.parse(process.argv[2] ?? '') as { place: Place; idleMs: number };
const board = new Board(place);
let clients = 0;
let idleSince = performance.now();
let ending = false;

async function main(): Promise<void> {
  // So that a command's `pkill node` passes it by.
  process.title = 'belay-runner';
  await makePrivateFolder(place.folder);
  if (!(await takeOver(place.folder))) return;
  process.on('SIGTERM', () => void end());
  // Here the sandbox library can plant its placeholder files without harm.
  process.chdir(place.folder);
  process.env[MARK] = place.mark;
  await clearLeftovers(place);
  await mkdir(join(place.folder, 'jobs'), { recursive: true });

  let server = await listen();
  while (existsSync(place.folder) && !isIdle()) {
    await sleep(LOOK_AROUND_MS);
    // Some systems sweep old files out of /tmp, and a job can run for days.
    if (!ending && !existsSync(place.socket)) {
      server.close();
      server = await listen();
    }
  }
  await end();
}

async function listen(): Promise<Server> {
  const { sockets } = place;
  for (const folder of [dirname(dirname(sockets)), dirname(sockets), sockets])
    await makePrivateFolder(folder);
  const server = createServer((socket) => {
    if (ending) return void socket.destroy();
    clients++;
    socket.on('close', () => {
      clients--;
      idleSince = performance.now();
    });
    serve(socket, board);
  });
  await once(server.listen(place.socket), 'listening');
  return server;
}

function isIdle(): boolean {
  if (clients > 0 || board.busy) idleSince = performance.now();
  if (performance.now() - idleSince < idleMs) return false;
  idleSince = performance.now();
  // A server that a command left running lasts as long as the session.
  return findProcesses(`${place.mark}/`).length === 0;
}

async function end(): Promise<void> {
  if (ending) return;
  ending = true;
  rmSync(place.socket, { force: true });
  await board.stopAll();
  await clearLeftovers(place);
  process.exit(0);
}

main().catch((error) => {
  console.error(describeError(error).message);
  process.exit(1);
});
