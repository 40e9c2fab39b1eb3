import { resolve } from 'node:path';
import { loadClientConfigProfile, toClientOptions, type ClientConnectConfig } from '@temporalio/envconfig';
import type { NativeConnectionOptions } from '@temporalio/worker';
import { messageOf, UsageError } from '../../activities/system/errors.ts';
import type { Environment } from '../../activities/system/home.ts';
import { VERSION, versionedQueue } from '../../workflows/protocol/version.ts';
import { NAMESPACE, TASK_QUEUE } from './dev-server.ts';
import { ensureEngine, type EngineOptions } from './engine.ts';

export interface TemporalTarget {
  address: string;
  namespace: string;
  /** The task queue that people and programs name. */
  taskQueue: string;
  /** Where this version's workflows run. The engine never has workers of two versions, so there it is the same. */
  workQueue: string;
  /** For `Connection.connect` and `NativeConnection.connect`. */
  connectionOptions: Pick<NativeConnectionOptions, 'address' | 'tls' | 'apiKey' | 'metadata'>;
  /** The files that the credentials for it came from. */
  credentialFiles?: string[];
  temporalUi?: string;
}

/** The cluster that the user has configured, or else the engine, which is started if need be. */
export async function temporalTarget(env: Environment, options: EngineOptions = {}): Promise<TemporalTarget> {
  const cluster = configuredCluster(env);
  if (cluster) return cluster;
  return engineTarget(await ensureEngine(env, options));
}

export function engineTarget({
  address,
  temporalUi,
}: {
  address: string;
  temporalUi?: string;
}): TemporalTarget {
  const queues = { taskQueue: TASK_QUEUE, workQueue: TASK_QUEUE };
  return { address, namespace: NAMESPACE, ...queues, temporalUi, connectionOptions: { address } };
}

/** The work queue, then those on which workflows of earlier versions, and those started from outside, may be. */
export function allQueues({ taskQueue, workQueue }: TemporalTarget): string[] {
  if (workQueue === taskQueue) return [workQueue];
  return Array.from({ length: VERSION }, (_, age) => versionedQueue(taskQueue, VERSION - age));
}

/** The cluster that `TEMPORAL_ADDRESS` or a Temporal profile names, if any. Connects to nothing. */
export function configuredCluster(env: Environment): TemporalTarget | undefined {
  const { namespace = NAMESPACE, connectionOptions, credentialFiles } = loadProfile(env);
  const { address } = connectionOptions;
  const taskQueue = env.BELAY_TASK_QUEUE || TASK_QUEUE;
  if (address)
    return {
      address,
      namespace,
      taskQueue,
      workQueue: versionedQueue(taskQueue),
      connectionOptions,
      credentialFiles,
    };
  if (!env.TEMPORAL_PROFILE) return undefined;
  throw new UsageError(
    `The Temporal profile "${env.TEMPORAL_PROFILE}" has no address. Give it one, or unset TEMPORAL_PROFILE to use Belay's own engine.`,
  );
}

function loadProfile(env: Environment): ClientConnectConfig & { credentialFiles: string[] } {
  const set = Object.entries(env).filter((entry): entry is [string, string] => Boolean(entry[1]));
  try {
    const profile = loadClientConfigProfile({ overrideEnvVars: Object.fromEntries(set) });
    const key = profile.tls?.clientKey;
    const files = [env.TEMPORAL_CONFIG_FILE, key && 'path' in key && key.path];
    return {
      ...toClientOptions(profile),
      credentialFiles: files.flatMap((file) => (file ? resolve(file) : [])),
    };
  } catch (error) {
    // Further lines would quote the file, which may hold an API key.
    const [reason] = messageOf(error).split('\n');
    throw new UsageError(
      `Temporal's settings could not be read: ${reason}. Check temporal.toml and the TEMPORAL_* variables.`,
    );
  }
}
