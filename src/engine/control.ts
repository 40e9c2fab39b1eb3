// The supervisor's socket. A connection carries one question and its answer, each a line of JSON.
import { once } from 'node:events';
import { connect, createServer, type Server, type Socket } from 'node:net';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Build } from '../../activities/system/build.ts';
import { makePrivateFolder } from '../../activities/system/files.ts';
import { removeSpecialFiles } from '../../activities/system/special-files.ts';
import type { Home } from '../../activities/system/home.ts';
import type { NewWorkflow, ShellSecrets } from '../worker/messages.ts';

export interface EngineInfo {
  address: string;
  namespace: string;
  taskQueue: string;
  temporalUi: string;
  temporalCli: string;
  pids: { supervisor: number; server: number; worker: number };
}

export type EngineStatus =
  | { state: 'up'; info: EngineInfo }
  | { state: 'starting' }
  | { state: 'failing'; problem: string }
  /** The server or the worker runs on, but no supervisor answers. `ensureEngine` repairs that. */
  | { state: 'unsupervised' }
  | { state: 'down' };

/** A command of any release may ask a supervisor of any other, so these fields keep their names. */
export type Question =
  | { type: 'status' }
  | { type: 'ensure'; build: Build; handover: ShellSecrets }
  /** Asked only after an `ensure`, which replaces a supervisor that is too old to know it. */
  | { type: 'launch'; workflow: NewWorkflow };

interface Answers {
  status: EngineStatus;
  ensure: EngineStatus | { state: 'outdated' };
  launch: EngineStatus | { state: 'launched' };
}
export type Answer<Q extends Question = Question> = Answers[Q['type']];

const PULSE_MS = 1000;
/** A supervisor sends blank lines while it works on an answer. One that misses this many is frozen. */
const MISSED_PULSES = 10;

export function socketPath(home: Home): string {
  return join(home.sockets, 'engine.sock');
}

export async function serve(home: Home, answer: (question: Question) => Promise<Answer>): Promise<Server> {
  await secureFolder(home);
  removeSpecialFiles(socketPath(home));
  const server = createServer((socket) => {
    const pulse = setInterval(() => socket.write('\n'), PULSE_MS);
    socket.on('close', () => clearInterval(pulse));
    void readMessage<Question>(socket)
      .then(async (question) => socket.end(question ? `${JSON.stringify(await answer(question))}\n` : ''))
      .catch(() => socket.destroy());
  });
  await once(server.listen(socketPath(home)), 'listening');
  return server;
}

/** The answer; `silent` from a frozen supervisor; undefined if none listens, or it ends before it answers. */
export async function ask<Q extends Question>(
  home: Home,
  question: Q,
): Promise<Answer<Q> | { state: 'silent' } | undefined> {
  await secureFolder(home);
  const socket = connect(socketPath(home));
  let missed = 0;
  const watch = setInterval(() => ++missed >= MISSED_PULSES && socket.destroy(), PULSE_MS);
  socket.on('data', () => (missed = 0)).write(`${JSON.stringify(question)}\n`);
  try {
    return (
      (await readMessage<Answer<Q>>(socket)) ?? (missed >= MISSED_PULSES ? { state: 'silent' } : undefined)
    );
  } finally {
    clearInterval(watch);
    socket.destroy();
  }
}

/** Keys cross this socket, so both ends make sure that nobody else can have put it there. */
async function secureFolder(home: Home): Promise<void> {
  await makePrivateFolder(dirname(home.sockets));
  await makePrivateFolder(home.sockets);
}

async function readMessage<T>(socket: Socket): Promise<T | undefined> {
  const line = await new Promise<string | undefined>((resolve) => {
    const none = (): void => resolve(undefined);
    socket.on('error', none).on('close', none);
    createInterface({ input: socket })
      .on('line', (line) => line && resolve(line))
      .on('error', none);
  });
  return line === undefined ? undefined : (JSON.parse(line) as T);
}
