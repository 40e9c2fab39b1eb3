import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, createReadStream, fstatSync, openSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { splitEnvironment } from '../../activities/system/environment.ts';
import type { Environment } from '../../activities/system/home.ts';
import { identify, isAlive, signalIfAlive, type ProcessIdentity } from '../../activities/system/process.ts';
import { rotate } from '../worker/log.ts';

const POLL_MS = 25;
const CAUSE_LENGTH = 1500;

export interface Ending {
  /** Ended from outside, which says nothing against starting it again. */
  killed: boolean;
  /** How it ended, and its last words. */
  cause: string;
}

export interface Daemon {
  child: ChildProcess;
  identity: ProcessIdentity;
  ended: Promise<Ending>;
  /** What it has printed since it started. */
  output(): Promise<string>;
}

/** Starts a process that shares no folder, terminal or pipe with its parent's caller, and can outlive both. */
export async function startDaemon(
  [program, ...args]: [string, ...string[]],
  options: { env: Environment; log: string; channel?: 'pipe' | 'ipc' },
): Promise<Daemon> {
  rotate(options.log);
  const log = openSync(options.log, 'a', 0o600);
  const start = fstatSync(log).size;
  const child = spawn(program, args, {
    cwd: '/',
    detached: true,
    env: options.env,
    stdio: ['ignore', log, log, options.channel ?? 'ignore'],
  });
  closeSync(log);
  const output = (): Promise<string> => text(createReadStream(options.log, { start })).catch(() => '');
  const ended = new Promise<NodeJS.Signals | number | null>((resolve) => {
    child.once('exit', (code, signal) => resolve(signal ?? code));
  }).then(async (how) => ({
    killed: how === 'SIGKILL' || how === 'SIGTERM',
    cause:
      `It ended with ${typeof how === 'number' ? `status ${how}` : how}.\n${excerpt(await output())}`.trim(),
  }));
  await once(child, 'spawn');
  const pid = Number(child.pid);
  return { child, identity: identify(pid) ?? { pid, started: 'ended already' }, ended, output };
}

/** A crash's message comes first and a log's latest line last, so both ends are kept. */
function excerpt(output: string): string {
  const half = CAUSE_LENGTH / 2;
  return output.length > CAUSE_LENGTH ? `${output.slice(0, half)}\n…\n${output.slice(-half)}` : output;
}

/** Asks a process to end, kills it if it has not after `graceMs`, and returns once it is gone. */
export async function terminate(identity: ProcessIdentity, graceMs: number): Promise<void> {
  signalIfAlive(identity, 'SIGTERM');
  signalIfAlive(identity, 'SIGCONT');
  for (let waited = 0; isAlive(identity); waited += POLL_MS) {
    if (waited >= graceMs) signalIfAlive(identity, 'SIGKILL');
    await sleep(POLL_MS);
  }
}

/** The caller's environment for the supervisor and the worker: no secret but the store's, which they need. */
export function engineEnvironment(env: Environment, homeRoot: string): Environment {
  return { ...splitEnvironment(env, []).passed, BELAY_HOME: homeRoot, BELAY_STORE_URL: env.BELAY_STORE_URL };
}
