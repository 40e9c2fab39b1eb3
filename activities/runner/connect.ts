import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createConnection, type Socket } from 'node:net';
import { dirname } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { BelayError, hasCode } from '../system/errors.ts';
import { makePrivateFolder } from '../system/files.ts';
import { killIfFrozen } from '../system/freeze.ts';
import { packageFile } from '../system/home.ts';
import { identify, type ProcessIdentity } from '../system/process.ts';
import { networkVariables, proxySettings } from '../system/proxy.ts';
import { liveOwner } from './owner.ts';
import { encode, onMessages, type Reply, type Request, type RunnerPaths } from './wire.ts';

/** What git needs from the worker's environment. Keys are not among them. */
const INHERITED =
  /^(PATH|HOME|USER|LOGNAME|LANG|LC_\w+|TZ|TMPDIR|EMAIL|XDG_CONFIG_HOME|GIT_(EXEC_PATH|CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)|(AUTHOR|COMMITTER)_(NAME|EMAIL)))$/i;

const RETRY_MS = 10;
/** Tries are counted, not timed, so that a laptop's sleep does not use them up. */
const MAX_TRIES = 3000;
/** Longer than the engine's processes get, since a runner takes its commands with it. */
const PATIENCE = { stoppedMs: 5000, silentMs: 5 * 60_000 };

interface Launch {
  identity?: ProcessIdentity;
  failure?: string;
}

/** The runners that this process has started and that have not ended, so that it starts one at a time. */
const launches = new Map<string, Launch>();

/** Connects to the runner, starting one if none is alive. */
export async function connect(paths: RunnerPaths, idleMs: number): Promise<Socket> {
  let launched: Launch | undefined;
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    const socket = await connectIfListening(paths);
    if (socket) return socket;
    if (launched?.failure) throw new BelayError(`The runner could not start. ${launched.failure}`);
    if (!(await liveOwner(paths.folder))) launched = launches.get(paths.folder) ?? launch(paths, idleMs);
    await sleep(RETRY_MS);
  }
  const pid = (await liveOwner(paths.folder))?.pid;
  throw new BelayError(
    `The runner does not answer at ${paths.socket}. End its process (${pid}), then retry.`,
  );
}

export async function connectIfListening(paths: RunnerPaths): Promise<Socket | undefined> {
  // Commands and secrets go through this socket, so nobody else may be able to put one in its place.
  await makePrivateFolder(dirname(dirname(paths.sockets)));
  const socket = createConnection(paths.socket);
  try {
    await once(socket, 'connect');
    return socket;
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ECONNREFUSED', 'ECONNRESET', 'EAGAIN')) return undefined;
    throw error;
  }
}

/** Sends one request, and gives its last reply. Undefined if the runner dies or `signal` aborts first. */
export async function exchange(
  socket: Socket,
  request: Request,
  signal?: AbortSignal,
  onOutput?: (reply: Reply & { type: 'output' }) => void,
): Promise<Reply | undefined> {
  const hangUp = () => socket.destroy();
  signal?.addEventListener('abort', hangUp);
  const reply = await new Promise<Reply | undefined>((resolve) => {
    onMessages<Reply>(socket, (reply) => (reply.type === 'output' ? onOutput?.(reply) : resolve(reply)));
    socket.on('error', hangUp).on('close', () => resolve(undefined));
    socket.write(encode(request));
  });
  signal?.removeEventListener('abort', hangUp);
  hangUp();
  return reply;
}

/** Sends the request only if a runner is there. Gives whether it answered. */
export async function tell(paths: RunnerPaths, request: Request): Promise<boolean> {
  const socket = await connectIfListening(paths);
  return Boolean(socket && (await exchange(socket, request)));
}

/** Kills the runner if it freezes, which its clients take as any other death. Returns the way to end the watch. */
export function watchRunner(paths: RunnerPaths): () => void {
  return killIfFrozen(
    {
      find: async () => (await liveOwner(paths.folder)) ?? launches.get(paths.folder)?.identity,
      ping: () => tell(paths, { type: 'ping' }),
    },
    PATIENCE,
  );
}

function launch(paths: RunnerPaths, idleMs: number): Launch {
  const child = spawn(process.execPath, [packageFile('dist/runner.js'), JSON.stringify({ paths, idleMs })], {
    cwd: '/',
    env: {
      ...Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED.test(name))),
      // The sandbox's proxy passes allowed connections on to the user's.
      ...networkVariables(process.env),
      ...proxySettings(process.env),
    },
    stdio: ['ignore', 'ignore', 'pipe'],
    detached: true,
  });
  child.unref();
  (child.stderr as Socket).unref();
  const state: Launch = { identity: identify(Number(child.pid)) };
  launches.set(paths.folder, state);
  void Promise.all([once(child, 'exit'), text(child.stderr)])
    .then(([[code], complaint]) => (code ? complaint.trim() || `It exited with ${code}.` : undefined), String)
    .then((failure) => {
      state.failure = failure;
      launches.delete(paths.folder);
    });
  return state;
}
