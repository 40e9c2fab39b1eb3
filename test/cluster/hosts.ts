import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { runnerFor } from '../../activities/runner/client.ts';
import { belayHome, packageFile } from '../../activities/system/home.ts';
import { eventually } from '../support/belay.ts';
import { git, makeFolder, makeRepo } from '../support/repo.ts';

/** A bare repository, as a forge would hold it. */
export function makeRemote(files = { 'a.txt': 'one\n' }) {
  const dir = makeFolder();
  git(dir, 'clone', '--quiet', '--bare', makeRepo(files), '.');
  return { dir, url: `file://${dir}` };
}

/** A worker that stands for a machine: it has a user and a home of its own. */
export async function startHost(shared, user = makeFolder()) {
  const home = join(user, 'belay');
  const env = { ...shared, HOME: user, BELAY_HOME: home };
  const worker = spawn(process.execPath, [packageFile('dist/belay.js'), 'worker'], {
    env,
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  let said = '';
  worker.stderr.on('data', (chunk) => {
    said += chunk;
    if (process.env.SHOW_WORKER) process.stderr.write(chunk);
  });
  await eventually(() => said.includes('Working on') || worker.exitCode !== null);
  if (!existsSync(join(home, 'host'))) throw new Error(`The worker did not start: ${said}`);

  async function end(signal = 'SIGKILL') {
    if (worker.kill(signal as NodeJS.Signals)) await once(worker, 'exit');
  }
  /** The machine is gone, and with it the workspace's runner and all files. */
  async function vanish(workspace) {
    await end();
    await runnerFor(belayHome(env), workspace.split('/').at(-2)).shutdown();
    rmSync(user, { recursive: true, force: true });
  }
  return { name: readFileSync(join(home, 'host'), 'utf8'), user, home, env, worker, end, vanish };
}
