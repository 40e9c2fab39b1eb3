import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { runnerFor } from '../../../activities/runner/client.ts';
import { liveOwner } from '../../../activities/runner/owner.ts';
import { findProcesses } from '../../../activities/runner/processes.ts';
import { sandboxPolicy } from '../../../activities/runner/sandbox/policy.ts';
import { runnerPaths } from '../../../activities/runner/wire.ts';
import { belayHome } from '../../../activities/system/home.ts';
import { isAlive } from '../../../activities/system/process.ts';
import { makeFolder } from '../../support/repo.ts';

const cleanups = [];
afterEach(() => Promise.all(cleanups.splice(0).map((cleanup) => cleanup())));

/** A workspace with its runner, in a home of its own. */
export function makeRunner({ idleMs = undefined, name = 'work' } = {}) {
  const userHome = makeFolder();
  const home = belayHome({ BELAY_HOME: join(userHome, 'belay') });
  const folder = join(home.workspaces, name);
  const root = join(folder, 'files');
  mkdirSync(root, { recursive: true });
  const runner = runnerFor(home, name, idleMs);
  const paths = runnerPaths(home, name);
  cleanups.push(() => runner.shutdown().then(() => rm(home.sockets, { recursive: true, force: true })));

  let keys = 0;
  const env = { PATH: process.env.PATH, HOME: userHome };
  const job = (command, more = {}) => ({ kind: 'command', command, cwd: root, env, ...more });
  return {
    ...{ userHome, home, folder, root, runner, paths, env, job },
    run: (command, more = {}, options = {}) => runner.run(`key-${keys++}`, job(command, more), options),
    policy: (more = {}) =>
      sandboxPolicy({ home, workspace: { folder, root, inPlace: false }, userHome, ...more }),
    read: (file) => readFileSync(join(root, file), 'utf8'),
    has: (file) => existsSync(join(root, file)),
    owner: () => liveOwner(paths.folder),
    /** The processes of jobs. */
    jobProcesses: () => findProcesses(`${paths.mark}/`),
    /** Those, and the sandboxes' and the proxy's. */
    allProcesses: () => findProcesses(paths.mark),
    async killRunner() {
      const owner = await liveOwner(paths.folder);
      process.kill(owner.pid, 'SIGKILL');
      await until(() => !isAlive(owner));
    },
  };
}

export async function until(condition) {
  for (let tries = 0; !(await condition()); tries++) {
    if (tries === 3000) throw new Error(`This never came true: ${condition}`);
    await sleep(20);
  }
}

/** Bash that waits until the test makes the file. */
export const awaitFile = (name) => `until [ -e ${name} ]; do sleep 0.02; done`;
