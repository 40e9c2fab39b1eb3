import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { belayHome, packageFile } from '../../activities/system/home.ts';
import { identify } from '../../activities/system/process.ts';
import { stopEngine } from '../../src/engine/index.ts';
import { find, kill, survivors } from './processes.ts';
import { eventually } from './wait.ts';

/** One user's commands and processes. `program` gives the `dist/belay.js` that runs where a call names no other. */
export function openMachine(env, program = () => packageFile('dist/belay.js')) {
  const paths = belayHome(env);
  const started = [];

  /** Starts any program, and collects its output as it comes. Its status is null if it was killed. */
  function launchProgram(file, args, { cwd = env.HOME, env: more = {}, kind = 'cli' } = {}) {
    const child = spawn(file, args, { cwd, env: { ...env, ...more } });
    started.push({ kind, identity: identify(child.pid) });
    const command = { child, stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'])
      child[name].setEncoding('utf8').on('data', (text) => (command[name] += text));
    command.ended = once(child, 'close').then(([status]) => {
      const { stdout, stderr } = command;
      return { status, stdout, stderr };
    });
    command.shows = (text) =>
      eventually(() => {
        if (command.stdout.includes(text)) return true;
        if (child.exitCode === null) return false;
        throw new Error(`It ended without "${text}":\n${command.stdout}${command.stderr}`);
      }, text);
    return command;
  }

  /** Starts the built command, with its input left open. */
  function launch(args, options = {}) {
    return launchProgram(process.execPath, [options.program ?? program(), ...args], options);
  }

  /** Runs the built command to its end. */
  function cli(args, options = {}) {
    const { child, ended } = launch(args, options);
    child.stdin.end();
    return ended;
  }

  /** Starts a `belay worker`. */
  function launchWorker(options = {}) {
    const worker = launch(['worker'], { ...options, kind: 'worker' });
    if (process.env.SHOW_WORKER) worker.child.stderr.on('data', (text) => process.stderr.write(text));
    return worker;
  }

  /** The living processes of these kinds: cli, supervisor, server, worker, runner, jobs. */
  const findKinds = (...kinds) => find(paths, kinds, started);

  /** Ends all that runs here. */
  async function shutDown() {
    await kill(started.flatMap(({ identity }) => identity ?? []));
    await stopEngine(env);
    await kill(await findKinds('runner'));
    await kill(await findKinds('jobs'));
    rmSync(paths.sockets, { recursive: true, force: true });
  }

  return {
    ...{ env, home: paths.root, paths },
    ...{ launchProgram, launch, cli, launchWorker, shutDown },
    find: findKinds,
    survivors: () => survivors(paths),
  };
}

/** Makes `machine` a host of a cluster, and returns once its worker is at work. */
export async function startHost(machine) {
  const worker = machine.launchWorker();
  await eventually(() => worker.stderr.includes('Working on') || worker.child.exitCode !== null);
  const nameFile = join(machine.home, 'host');
  if (!existsSync(nameFile)) throw new Error(`The worker did not start: ${worker.stderr}`);

  /** The machine is gone, and with it its runners and all files. */
  async function vanish() {
    await machine.shutDown();
    rmSync(machine.env.HOME, { recursive: true, force: true });
  }
  return { ...machine, name: readFileSync(nameFile, 'utf8'), worker: worker.child, vanish };
}
