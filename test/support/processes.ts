// Finds the processes of one home, and signals them by identity, so that a reused pid is never hit.
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { liveOwner } from '../../activities/runner/owner.ts';
import { findProcesses } from '../../activities/runner/processes.ts';
import { runnerPaths } from '../../activities/runner/wire.ts';
import { identify, isAlive, signalIfAlive } from '../../activities/system/process.ts';
import { claimHolder } from '../../src/engine/claim.ts';
import { readRecord } from '../../src/engine/records.ts';
import { VERSION } from '../../workflows/protocol/version.ts';
import { eventually } from './wait.ts';

/** A workspace's runner, seen from outside. */
export function inspectRunner(home, name, version = VERSION) {
  const paths = runnerPaths(home, name, version);
  return {
    paths,
    owner: () => liveOwner(paths.folder),
    /** The pids of its jobs. */
    jobProcesses: () => findProcesses(`${paths.mark}/`),
    /** Those, and the sandboxes' and the proxy's. */
    allProcesses: () => findProcesses(paths.mark),
  };
}

function runnersOf(home) {
  const names = existsSync(home.runners) ? readdirSync(home.runners) : [];
  return names.flatMap((name) =>
    Array.from({ length: VERSION }, (_, index) => inspectRunner(home, decodeURIComponent(name), index + 1)),
  );
}

const FINDERS = {
  supervisor: async (home) => [await claimHolder(home)],
  server: async (home) => [(await readRecord(home, 'server'))?.process],
  worker: async (home) => [(await readRecord(home, 'worker'))?.process],
  runner: (home) => Promise.all(runnersOf(home).map(({ owner }) => owner())),
  /** What runners have started: sandboxes and commands. */
  jobs: (home) => runnersOf(home).flatMap(({ allProcesses }) => allProcesses().map(identify)),
  /** Nothing in a home records a command. */
  cli: () => [],
};

/** The living processes of these kinds. `started` has those that the caller began itself, each with its kind. */
export async function find(home, kinds, started = []) {
  const found = await Promise.all(
    kinds.map(async (kind) => [
      ...(await FINDERS[kind](home)),
      ...started.filter((one) => one.kind === kind).map(({ identity }) => identity),
    ]),
  );
  return found.flat().filter((one) => one && isAlive(one));
}

/** Every process that names this home or was started by one of its runners, on record or not. */
export function survivors(home) {
  const started = new Set(runnersOf(home).flatMap(({ allProcesses }) => allProcesses()));
  return execFileSync('ps', ['axeww', '-o', 'pid=,command='], { encoding: 'utf8', maxBuffer: Infinity })
    .split('\n')
    .map((line) => ({ pid: parseInt(line), line }))
    .filter(({ pid, line }) => started.has(pid) || line.includes(home.root))
    .map(({ pid, line }) => ({ identity: identify(pid), command: line.trim().slice(0, 100) }))
    .filter(({ identity }) => identity);
}

export function signal(processes, name) {
  for (const one of processes) signalIfAlive(one, name);
}

/** `kill -9`, and returns once they are gone. */
export async function kill(processes) {
  signal(processes, 'SIGKILL');
  await eventually(() => !processes.some(isAlive));
}
