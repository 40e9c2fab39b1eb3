// The harness without jest, for the chaos run, the benchmarks and scripts. Tests use `useBelay`.
import { join } from 'node:path';
import { packageFile } from '../../activities/system/home.ts';
import { findTemporalCli } from '../../src/engine/index.ts';
import { defer } from './cleanup.ts';
import { lazyClient } from './client.ts';
import { openMachine, startHost } from './machine.ts';
import { onProvider, startModel } from './model.ts';
import { kill } from './processes.ts';
import { makeRepo, writeFiles } from './repo.ts';
import { watchRun } from './run.ts';
import { clusterEnvironment, temporalCli, temporalCommands } from './temporal.ts';
import { newUser } from './user.ts';

/**
 * A Belay of its own: a user, a home and a scripted model. `close` ends its processes, and `cleanUp` its folders too.
 *
 * - `engine`: use the real engine, which the first command or call starts. Otherwise a `belay worker` serves a
 *   new task queue on the shared Temporal server, or on `env.TEMPORAL_ADDRESS`.
 * - `worker`: false leaves it to the caller to start that worker.
 * - `release`: the folder of another build, which is the installed one until `upgrade`.
 * - `config`: the user's config.json, with memory off unless it says otherwise. `env`: more variables.
 * - `byTurn`: a list of steps is read by the request's turn, so a repeated request gets the same reply. Past its
 *   end the reply is "Done."
 * - `provider`, `window`, `keepBodies`, and `anyKey` to accept a key other than `API_KEY`: for the model.
 */
export async function startBelay(options = {}) {
  const { engine = false, worker = !engine, config = {}, provider = 'anthropic' } = options;
  const { model, script, env: modelEnv } = await startModel(options);
  const env = newUser({
    ...modelEnv,
    ...(!engine && (await clusterEnvironment(options.env?.TEMPORAL_ADDRESS))),
    BELAY_TEMPORAL_CLI: temporalCli ?? (await findTemporalCli(process.env)),
    ...options.env,
  });
  let { release } = options;
  const program = () => join(release ?? packageFile('.'), 'dist/belay.js');
  const machine = openMachine(env, program);
  const machines = [machine];
  const library = lazyClient(env, release);
  let closing;
  writeFiles(machine.home, {
    'config.json': JSON.stringify({ memory: false, ...onProvider(provider, config) }),
  });

  const belay = {
    ...machine,
    ...temporalCommands(machine),
    model,
    script,
    client: library.client,
    isConnected: library.isConnected,
    /** All that `start` and `follow` have returned. */
    runs: [],
    /** The process that `startWorker` last started. */
    worker: undefined,

    /** Starts a session in `repo`, or in a new repository that holds `files`. Other options are the session's. */
    async start(
      steps,
      { files = { 'a.txt': 'one\n' }, repo = makeRepo(files), purposes = {}, kind = 'start', ...more } = {},
    ) {
      const { id = `test-${Math.random().toString(36).slice(2, 10)}` } = more;
      script(id, steps, purposes);
      const session = await belay.client[kind]({ id, task: 'Do the task.', repo, sandbox: 'off', ...more });
      return watch(release ? library.session(id) : session, repo, more.inPlace);
    },
    /** Watches a session that was started in another way, or has yet to be. */
    follow: (id, repo, { inPlace = false } = {}) => watch(library.session(id), repo, inPlace),

    startWorker: (more = {}) => (belay.worker = machine.launchWorker(more).child),
    killWorker: async () => kill(await machine.find('worker')),

    /** Another machine of the cluster, with a user and a home of its own. */
    startHost(more = {}) {
      const { HOME, BELAY_HOME } = newUser();
      machines.push(openMachine({ ...env, HOME, BELAY_HOME, ...more.env }, program));
      defer(machines.at(-1).shutDown);
      return startHost(machines.at(-1));
    },

    /** Installs this build in place of `release`. What is running is left as it is. */
    async upgrade() {
      release = undefined;
      await library.upgrade();
    },

    close: () => (closing ??= close()),
  };

  function watch(session, repo, inPlace) {
    belay.runs.push(watchRun(belay, session, repo, inPlace));
    return belay.runs.at(-1);
  }

  async function close() {
    await library.close();
    await Promise.all(machines.map(({ shutDown }) => shutDown()));
    await model.close();
  }

  defer(belay.close);
  if (worker) belay.startWorker();
  return belay;
}
