// What commands do with the engine. Every command loads this, so it imports nothing heavy.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { installedBuild } from '../../activities/system/build.ts';
import { BelayError } from '../../activities/system/errors.ts';
import { belayHome, packageFile, type Environment, type Home } from '../../activities/system/home.ts';
import { isAlive, type ProcessIdentity } from '../../activities/system/process.ts';
import { secretsOfShell, type NewWorkflow } from '../worker/messages.ts';
import { claimHolder } from './claim.ts';
import type { OnProgress } from './cli-release.ts';
import { ask, type EngineInfo, type EngineStatus } from './control.ts';
import { cliForDatabase } from './database.ts';
import { prepareDisk } from './disk.ts';
import { engineEnvironment, startDaemon, terminate, type Daemon } from './processes.ts';
import { readRecord } from './records.ts';

const RETRY_MS = 25;
const PATIENCE_MS = 60_000;
const SUPERVISOR_GRACE_MS = 5000;
const ORPHAN_GRACE_MS = 2000;
const RETRY_ADVICE = 'Fix the cause, then run `belay down` and `belay up`.';

export interface EngineOptions {
  /** Values to mask in the output of commands. By default, the secrets in the environment. */
  secrets?: string[];
  onProgress?: OnProgress;
}

/** Starts or repairs the engine if need be. When it returns, the worker is polling and has this shell's keys. */
export async function ensureEngine(env: Environment, options: EngineOptions = {}): Promise<EngineInfo> {
  const home = belayHome(env);
  const [build, shell] = [await installedBuild(), secretsOfShell(env, options.secrets)];
  await prepareDisk(home);
  let started: Daemon | undefined;

  for (let waited = 0; waited < PATIENCE_MS; waited += RETRY_MS) {
    const holder = await claimHolder(home);
    const answer = holder && (await ask(home, { type: 'ensure', build, handover: shell }));
    if (answer?.state === 'up') return answer.info;
    if (answer?.state === 'failing') {
      // Left running, it would keep the settings that the user is about to correct.
      if (holder?.pid === started?.identity.pid) await stopEngine(env);
      throw new BelayError(`${answer.problem}\nThe logs are in ${home.logs}. ${RETRY_ADVICE}`);
    }
    if (holder && answer?.state === 'outdated') {
      options.onProgress?.({ message: 'Replacing the engine of another Belay build' });
      await terminate(holder, SUPERVISOR_GRACE_MS);
    }
    if (holder && answer?.state === 'silent') await terminate(holder, 0);
    if (!holder && !(started && isAlive(started.identity))) {
      if (started) await throwIfCrashed(started);
      started = await startSupervisor(env, home, options.onProgress);
    }
    await sleep(RETRY_MS);
  }
  throw new BelayError(`The engine does not answer. The logs are in ${home.logs}. ${RETRY_ADVICE}`);
}

/** Starts nothing. */
export async function engineStatus(env: Environment): Promise<EngineStatus> {
  const home = belayHome(env);
  if (!(await claimHolder(home))) {
    return { state: (await recordedChildren(home)).some(isAlive) ? 'unsupervised' : 'down' };
  }
  const answer = await ask(home, { type: 'status' });
  if (answer?.state === 'silent') return { state: 'unsupervised' };
  return answer ?? { state: 'starting' };
}

/** Has the engine's worker start a workflow. False leaves open whether it did. */
export async function launchOnEngine(env: Environment, workflow: NewWorkflow): Promise<boolean> {
  return (await ask(belayHome(env), { type: 'launch', workflow }))?.state === 'launched';
}

/** Returns whether anything was running. Sessions go on from where they were at the next start. */
export async function stopEngine(env: Environment): Promise<boolean> {
  const home = belayHome(env);
  const holder = await claimHolder(home);
  if (holder) await terminate(holder, SUPERVISOR_GRACE_MS);
  const children = (await recordedChildren(home)).filter(isAlive);
  // If another command has started an engine since, these are no orphans.
  if (!(await claimHolder(home))) for (const child of children) await terminate(child, ORPHAN_GRACE_MS);
  return holder !== undefined || children.length > 0;
}

/** The command line that runs a supervisor for this home. */
export async function supervisorCommand(
  env: Environment,
  onProgress?: OnProgress,
): Promise<[string, ...string[]]> {
  const cli = await cliForDatabase(belayHome(env), env, onProgress);
  return [process.execPath, packageFile('dist/supervisor.js'), cli];
}

async function startSupervisor(env: Environment, home: Home, onProgress?: OnProgress): Promise<Daemon> {
  const command = await supervisorCommand(env, onProgress);
  onProgress?.({ message: 'Starting the engine' });
  const daemon = await startDaemon(command, {
    env: engineEnvironment(env, home.root),
    log: join(home.logs, 'supervisor.out'),
  });
  daemon.child.unref();
  return daemon;
}

/** A supervisor that lost the claim to a rival ends with status 0, and one that was killed is worth another try. */
async function throwIfCrashed({ child, ended }: Daemon): Promise<void> {
  child.ref();
  const { killed, cause } = await ended;
  if (!killed && child.exitCode !== 0)
    throw new BelayError(`The engine's supervisor could not start. ${cause}`);
}

async function recordedChildren(home: Home): Promise<ProcessIdentity[]> {
  const records = [await readRecord(home, 'worker'), await readRecord(home, 'server')];
  return records.flatMap((record) => record?.process ?? []);
}
