import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { runnerFor } from '../../../activities/runner/client.ts';
import { sandboxPolicy } from '../../../activities/runner/sandbox/policy.ts';
import { belayHome } from '../../../activities/system/home.ts';
import { inspectRunner, kill } from '../../support/processes.ts';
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
  const inspected = inspectRunner(home, name);
  cleanups.push(() => runner.shutdown().then(() => rm(home.sockets, { recursive: true, force: true })));

  let keys = 0;
  const env = { PATH: process.env.PATH, HOME: userHome };
  const job = (command, more = {}) => ({ kind: 'command', command, cwd: root, env, ...more });
  return {
    ...inspected,
    ...{ userHome, home, folder, root, runner, env, job },
    run: (command, more = {}, options = {}) => runner.run(`key-${keys++}`, job(command, more), options),
    policy: (more = {}) =>
      sandboxPolicy({ home, workspace: { folder, root, inPlace: false }, userHome, ...more }),
    read: (file) => readFileSync(join(root, file), 'utf8'),
    has: (file) => existsSync(join(root, file)),
    killRunner: async () => kill([await inspected.owner()]),
  };
}

/** Bash that waits until the test makes the file. */
export const awaitFile = (name) => `until [ -e ${name} ]; do sleep 0.02; done`;
