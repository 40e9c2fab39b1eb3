import { failed, ok, warning, type Finding, type Verdict } from './findings.ts';
// The stages that a session depends on. Checking them starts no engine, unless one has died.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { keyringOf, needsKey } from '../../activities/model/credentials.ts';
import { PROVIDERS } from '../../activities/model/providers/index.ts';
import type { Settings } from '../../activities/session/settings/index.ts';
import { listRecords } from '../../activities/store/sessions.ts';
import { messageOf } from '../../activities/system/errors.ts';
import { inspectRepo, locateRepo } from '../../activities/workspace/repo.ts';
import { isFinal } from '../../workflows/protocol/status.ts';
import { plural } from '../../workflows/protocol/text.ts';
import { loadSettings } from '../config/load.ts';
import { configuredCluster, engineStatus, installedTemporalCli } from '../engine/index.ts';
import { modelNamed } from '../launch/models.ts';
import { checkWorkerSandbox } from '../launch/sandbox.ts';
import type { Context } from './context.ts';
import { wasTakenDown } from './engine.ts';
import { describeFailure } from './inspect.ts';
import { checkNetwork } from './network-check.ts';

/** `folder` is where a session would start. */
export async function checkHealth(context: Context, folder: string): Promise<Finding[]> {
  const { env, home } = context;
  const repoRoot = (await locateRepo(folder).catch(() => undefined))?.root;
  const findings: Finding[] = [];
  /** Belay's errors carry their own advice. */
  const check = async (stage: string, probe: () => Promise<Verdict> | Verdict): Promise<boolean> => {
    const verdict = await (async () => probe())().catch((error: unknown) => failed(messageOf(error)));
    findings.push({ stage, ...verdict });
    return verdict.result === 'ok';
  };

  await check('git', () => checkGit(context, repoRoot));
  let settings: Settings | undefined;
  await check('config', async () => {
    const loaded = await loadSettings({ home, repoRoot, options: {}, env });
    settings = loaded.settings;
    return loaded.notes.length > 0
      ? warning(loaded.notes.join('\n'))
      : ok(`valid; state is kept in ${home.root}`);
  });
  await check('network', () => checkNetwork(env));
  await check('credentials', () =>
    settings ? checkKey(context, settings) : warning('not checked, because the config names the model'),
  );
  await check('sandbox', async () => {
    const sandbox = await checkWorkerSandbox(context);
    return sandbox.ok ? ok('works') : warning(`${sandbox.problem} Until then, commands ask.`, sandbox.fix);
  });
  const isUp = await check('temporal', () => checkTemporal(context));
  if (isUp && (await check('worker', () => checkWorker(context))))
    await check('sessions', () => checkSessions(context));
  return findings;
}

async function checkGit({ env }: Context, repoRoot: string | undefined): Promise<Verdict> {
  const found = await promisify(execFile)('git', ['version'], { env }).catch(() => undefined);
  if (!found) return failed('git is not on PATH.', 'Install git.');
  const version = found.stdout.trim();
  if (!repoRoot)
    return warning(
      `${version}, but this folder is not in a repository.`,
      'Start sessions in one, or name one with --repo.',
    );
  await inspectRepo(repoRoot);
  return ok(`${version}, in ${repoRoot}`);
}

async function checkKey({ env }: Context, settings: Settings): Promise<Verdict> {
  const model = await modelNamed(settings.model, settings, env);
  const what = `${model.name} at ${model.baseUrl}`;
  const { keyVariable, signInAdvice } = PROVIDERS[model.provider];
  const untried = '(not tried: `belay doctor --model` does)';
  if (keyringOf(env).for(model)?.key) return ok(`a key is set for ${what} ${untried}`);
  if (signInAdvice) return ok(`${what} uses the cloud's own sign-in ${untried}`);
  if (!needsKey(model)) return warning(`No key is set for ${what}. That is fine if it takes none.`);
  return failed(`No key is set for ${what}.`, `Set ${keyVariable}. \`belay demo\` needs none.`);
}

async function checkTemporal({ env, home, link, store }: Context): Promise<Verdict> {
  const cluster = configuredCluster(env);
  if (cluster) {
    await link.call((temporal) => temporal.workers());
    return ok(`your cluster at ${cluster.address}, namespace ${cluster.namespace}`);
  }
  const engine = await engineStatus(env);
  if (engine.state === 'failing') {
    return failed(engine.problem, `See the logs in ${home.logs}, then run \`belay down\` and \`belay up\`.`);
  }
  const isNeeded = (await listRecords(store)).some(({ status }) => !isFinal(status));
  if (engine.state !== 'down' || (isNeeded && !wasTakenDown(env))) {
    const { address, temporalUi } = await link.ensure();
    return ok(`the engine is up at ${address}, with its UI at ${temporalUi}`);
  }
  const mend = (await installedTemporalCli(env))
    ? 'The next session starts it, as does `belay up`.'
    : 'The next session installs the Temporal CLI and starts it, as does `belay up`.';
  return warning(`The engine is not running${isNeeded ? ', so unfinished sessions wait' : ''}.`, mend);
}

async function checkWorker({ link, env }: Context): Promise<Verdict> {
  // The engine is up only while its worker polls.
  if (!configuredCluster(env)) return ok('polling');
  const workers = await link.call((temporal) => temporal.workers());
  return workers > 0
    ? ok(`${workers} polling`)
    : failed('No worker of this version polls the task queue.', 'Run `belay worker`.');
}

async function checkSessions({ link, store }: Context): Promise<Verdict> {
  const unfinished = (await listRecords(store)).filter(({ status }) => !isFinal(status));
  const stuck: string[] = [];
  for (const { ref } of unfinished) {
    const run = await link.call((temporal) => temporal.describe(ref.id));
    if (run.state === 'open' && run.failure) stuck.push(`${ref.id}: ${describeFailure(run.failure)}`);
  }
  return stuck.length > 0
    ? failed(stuck.join('\n'))
    : ok(`${plural(unfinished.length, 'session')} unfinished, none stuck`);
}
