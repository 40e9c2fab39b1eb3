import { Client } from '@temporalio/client';
import { noopMetricMeter, type MetricMeter } from '@temporalio/common';
import { Runtime } from '@temporalio/worker';
import { createActivities } from '../../activities/index.ts';
import { Keyring } from '../../activities/model/credentials.ts';
import { checkSandbox } from '../../activities/runner/sandbox/check.ts';
import { ForgeKeys } from '../../activities/session/forge-keys.ts';
import { openStore } from '../../activities/store/open.ts';
import { keepOwnCopy } from '../../activities/system/build.ts';
import { UsageError } from '../../activities/system/errors.ts';
import { belayHome, packageFile, type Environment } from '../../activities/system/home.ts';
import { closeAllServers } from '../../activities/tools/mcp/pool.ts';
import type { SessionRecord } from '../../workflows/protocol/session.ts';
import { startWorkflow } from '../client/temporal.ts';
import { loadSettings } from '../config/load.ts';
import { configuredCluster, type TemporalTarget } from '../engine/target.ts';
import { freeze } from '../launch/freeze.ts';
import { orderOf } from '../launch/order.ts';
import { refreeze } from '../launch/refreeze.ts';
import { connectTo } from './connection.ts';
import { equipSession } from './equip.ts';
import { HandOvers } from './hand-over.ts';
import { secretsOfShell, type NewWorkflow, type ShellSecrets } from './messages.ts';
import { metered } from './metrics.ts';
import { observeActivities } from './observe.ts';
import { startPolling, type Polling } from './polling.ts';
import { durationSetting, hostFrom, stayOnRoster } from './presence.ts';
import { reclaimWork } from './reclaim.ts';
import { installRuntime } from './runtime.ts';
import { storedSessions, wakeSessions } from './wake.ts';

const DRAIN_TIME = '5s';
const LAUNCH_MS = 3000;

export interface WorkerSettings {
  /** Gives the home, the model keys and, unless there is a `target`, the cluster. */
  env: Environment;
  /** Values to mask in the output of commands. By default, the secrets in the environment. */
  secrets?: string[];
  target?: TemporalTarget;
  /** More ports on this machine that no sandboxed command may reach. */
  ownPorts?: number[];
  /** Set for the engine's worker: the keys that commands have brought so far, oldest first. */
  shells?: ShellSecrets[];
  /** How long `stop` lets running activities go on before they are left to the next worker. */
  drainMs?: number;
  /** Gets Belay's own metrics. */
  meter?: MetricMeter;
}

export interface RunningWorker extends Polling {
  target: TemporalTarget;
  /** Takes in a shell's keys, which count from the next model call. */
  admit(shell: ShellSecrets): void;
  /** Starts a workflow for a command. After anything but success, the command tries by itself. */
  launch(workflow: NewWorkflow): Promise<boolean>;
}

/** Starts a worker in this process, and returns once it is polling. */
export async function startWorker(settings: WorkerSettings): Promise<RunningWorker> {
  const {
    env,
    meter,
    shells = [],
    drainMs = durationSetting(env, 'BELAY_DRAIN_TIME', DRAIN_TIME),
  } = settings;
  const target = settings.target ?? configuredCluster(env);
  if (!target) {
    throw new UsageError(
      'A worker needs a cluster: set TEMPORAL_ADDRESS or a Temporal profile. On one machine, `belay up` runs both.',
    );
  }

  const keyring = new Keyring(settings.shells !== undefined);
  const forgeKeys = new ForgeKeys();
  const secrets = new Set<string>();
  const keepSecret = (value: string): void => void secrets.add(value);
  function admit(shell: ShellSecrets): void {
    keyring.add(shell.credentials);
    if (shell.forges) forgeKeys.add(shell.forges);
    [...shell.secrets, ...shell.credentials.map(({ key }) => key)].forEach(keepSecret);
  }
  [secretsOfShell(env, settings.secrets), ...shells].forEach(admit);

  await keepOwnCopy();
  const home = belayHome(env);
  const store = await openStore(home, env).then((opened) => (meter ? metered(opened, meter) : opened));
  const link = await connectTo(target).catch(async (error: unknown) => {
    await store.close();
    throw error;
  });
  const isTraced = env.OTEL_EXPORTER_OTLP_ENDPOINT || env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT;
  const traces = isTraced ? (await import('./traces.ts')).startTraces() : undefined;
  const { interceptor, load } = observeActivities(traces?.record);
  const close = (): Promise<unknown> =>
    Promise.all([link.close(), closeAllServers(store), store.close(), traces?.close()]);
  try {
    const host = store.shared ? await hostFrom(env, home, target.taskQueue) : undefined;
    const activities = createActivities({
      home,
      store,
      host,
      equip: async (spec) => admit({ credentials: [], secrets: await equipSession(spec, home, env) }),
      workQueue: target.workQueue,
      keyring,
      secrets: () => [...secrets],
      forges: {
        settings: async () => (await loadSettings({ home, options: {}, env })).settings.forges,
        keys: forgeKeys,
        keepSecret,
        report: async (ref, status) =>
          (await import('../client/describe.ts')).describeWork({ home, store }, { ref, status }, 'forge'),
      },
      ownPorts: [...(settings.ownPorts ?? []), ...link.ports],
      credentialFiles: target.credentialFiles ?? [],
      isMonitored: traces !== undefined || Runtime.instance().metricMeter !== noopMetricMeter,
      async freeze(id, type, input, store) {
        const credentials = keyring.all();
        return (await freeze(orderOf(id, type, input), { env, home, store, credentials })).profile;
      },
      refreeze: (ref, wanted) => refreeze(ref, wanted, { env, home, store, credentials: keyring.all() }),
    });
    const client = new Client({ connection: link.connection, namespace: target.namespace });
    const handOvers = new HandOvers(client, store, target.workQueue, host);
    const records = storedSessions(store);
    // On a cluster, the worker that had an activity may be on any host.
    if (settings.shells) void records.then((all) => reclaimWork(client, all));
    const polling = await startPolling(link, target, {
      activities,
      workflowBundle: { codePath: packageFile('dist/workflows.cjs') },
      drainMs,
      interceptors: [handOvers.interceptor, interceptor],
      ownQueue: host?.ownQueue,
    });
    const leave = host && stayOnRoster(store, host, await checkSandbox(env), load);
    const done = polling.done.finally(() => leave?.()).finally(close);
    const wake = (all: SessionRecord[]): Promise<void> => wakeSessions(client, all, handOvers, keyring);
    void records.then(wake);
    return {
      target,
      done,
      admit(shell) {
        const known = (): number => keyring.all().length + forgeKeys.size;
        const before = known();
        admit(shell);
        if (known() > before) void storedSessions(store).then(wake);
      },
      launch: (workflow) =>
        client
          .withDeadline(Date.now() + LAUNCH_MS, () => startWorkflow(client, target, workflow))
          .catch(() => false),
      stop: () => Promise.all([leave?.(), polling.stop(), done]).then(() => {}),
    };
  } catch (error) {
    await close();
    throw error;
  }
}

/** Makes this process a worker that logs to its home and to stderr, and drains on SIGTERM or SIGINT. */
export async function runWorker(settings: WorkerSettings): Promise<RunningWorker> {
  const meter = await installRuntime(settings.env, (line) => process.stderr.write(line));
  const worker = await startWorker({ ...settings, meter });
  // A failure reaches the caller through `done`.
  const drain = (): void => void worker.stop().catch(() => {});
  process.once('SIGTERM', drain).once('SIGINT', drain);
  return worker;
}
