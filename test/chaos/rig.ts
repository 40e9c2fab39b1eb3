// A real engine in a home of its own, with the means to find each of its processes and signal it by id.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { liveOwner } from '../../activities/runner/owner.ts';
import { findProcesses } from '../../activities/runner/processes.ts';
import { runnerPaths } from '../../activities/runner/wire.ts';
import { belayHome, packageFile } from '../../activities/system/home.ts';
import { identify, isAlive, signalIfAlive } from '../../activities/system/process.ts';
import { claimHolder } from '../../src/engine/claim.ts';
import { findTemporalCli, stopEngine } from '../../src/engine/index.ts';
import { readRecord } from '../../src/engine/records.ts';
import { connect } from '../../src/index.ts';
import { startScriptedModel } from '../../src/testing/index.ts';
import { makeFolder, writeFiles } from '../support/repo.ts';

const API_KEY = 'scripted-key-0123456789';

/** `script` answers the model's requests, and `config` is the user's config.json. */
export async function startRig({ script, config = {}, env: extra = {}, keepBodies = true }) {
  const model = await startScriptedModel({ script, keepBodies });
  const user = makeFolder();
  const env = {
    PATH: process.env.PATH,
    HOME: user,
    USER: 'tester',
    BELAY_HOME: join(user, '.belay'),
    BELAY_TEMPORAL_CLI: await findTemporalCli(process.env),
    ANTHROPIC_API_KEY: API_KEY,
    ANTHROPIC_BASE_URL: model.url,
    ...extra,
  };
  const home = belayHome(env);
  writeFiles(home.root, { 'config.json': JSON.stringify({ memory: false, ...config }) });
  const client = await connect({ env });
  const commands = new Set();
  const places = () =>
    (existsSync(home.runners) ? readdirSync(home.runners) : []).map((name) =>
      runnerPaths(home, decodeURIComponent(name)),
    );

  const finders = {
    cli: () => [...commands],
    supervisor: async () => [await claimHolder(home)],
    server: async () => [(await readRecord(home, 'server'))?.process],
    worker: async () => [(await readRecord(home, 'worker'))?.process],
    runner: () => Promise.all(places().map(({ folder }) => liveOwner(folder))),
    /** What runners have started: sandboxes and commands. */
    jobs: () => places().flatMap(({ mark }) => findProcesses(mark).map(identify)),
  };

  /** The living processes of these kinds. */
  async function find(...kinds) {
    const found = await Promise.all(kinds.map((kind) => finders[kind]()));
    return found.flat().filter((one) => one && isAlive(one));
  }

  /** Runs the built command. Its status is null if it was killed. */
  async function cli(args, { env: more = {}, program = packageFile('dist/belay.js') } = {}) {
    const child = spawn(process.execPath, [program, ...args], {
      cwd: user,
      env: { ...env, ...more },
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    const identity = identify(child.pid);
    commands.add(identity);
    const [[status], stdout, stderr] = await Promise.all([
      once(child, 'exit'),
      text(child.stdout),
      text(child.stderr),
    ]);
    commands.delete(identity);
    return { status, stdout, stderr };
  }

  /** Every process that names this home or was started by one of its runners, on record or not. */
  function survivors() {
    const started = new Set(places().flatMap(({ mark }) => findProcesses(mark)));
    return execFileSync('ps', ['axeww', '-o', 'pid=,command='], { encoding: 'utf8', maxBuffer: Infinity })
      .split('\n')
      .map((line) => ({ pid: parseInt(line), line }))
      .filter(({ pid, line }) => started.has(pid) || line.includes(home.root))
      .map(({ pid, line }) => ({ identity: identify(pid), command: line.trim().slice(0, 100) }))
      .filter(({ identity }) => identity);
  }

  async function close() {
    await client.close();
    await kill(await find('cli'));
    await stopEngine(env);
    await kill(await find('runner', 'jobs'));
    await model.close();
    rmSync(home.sockets, { recursive: true, force: true });
  }

  return { env, home, model, client, find, cli, survivors, close };
}

export function signal(processes, name) {
  for (const one of processes) signalIfAlive(one, name);
}

/** `kill -9`, and returns once they are gone. */
export async function kill(processes) {
  signal(processes, 'SIGKILL');
  while (processes.some(isAlive)) await sleep(10);
}
