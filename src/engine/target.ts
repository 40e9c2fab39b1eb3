import { loadClientConnectConfig, type ClientConnectConfig } from '@temporalio/envconfig';
import { UsageError, messageOf } from '../../activities/system/errors.ts';
import type { Environment } from '../../activities/system/home.ts';
import { NAMESPACE, TASK_QUEUE } from './dev-server.ts';
import { ensureEngine, type EngineOptions } from './engine.ts';

export interface TemporalTarget {
  address: string;
  namespace: string;
  taskQueue: string;
  /** For `Connection.connect` and `NativeConnection.connect`. */
  connectionOptions: Pick<
    ClientConnectConfig['connectionOptions'],
    'address' | 'tls' | 'apiKey' | 'metadata'
  >;
  temporalUi?: string;
}

/** The cluster that the user has configured, or else the engine, which is started if need be. */
export async function temporalTarget(env: Environment, options: EngineOptions = {}): Promise<TemporalTarget> {
  const cluster = configuredCluster(env);
  if (cluster) return cluster;
  const { address, namespace, taskQueue, temporalUi } = await ensureEngine(env, options);
  return { address, namespace, taskQueue, temporalUi, connectionOptions: { address } };
}

/** The cluster that `TEMPORAL_ADDRESS` or a Temporal profile names, if any. Connects to nothing. */
export function configuredCluster(env: Environment): TemporalTarget | undefined {
  const { namespace = NAMESPACE, connectionOptions } = loadProfile(env);
  const { address } = connectionOptions;
  if (address)
    return { address, namespace, taskQueue: env.BELAY_TASK_QUEUE || TASK_QUEUE, connectionOptions };
  if (!env.TEMPORAL_PROFILE) return undefined;
  throw new UsageError(
    `The Temporal profile "${env.TEMPORAL_PROFILE}" has no address. Give it one, or unset TEMPORAL_PROFILE to use Belay's own engine.`,
  );
}

function loadProfile(env: Environment): ClientConnectConfig {
  const set = Object.entries(env).filter((entry): entry is [string, string] => Boolean(entry[1]));
  try {
    return loadClientConnectConfig({ overrideEnvVars: Object.fromEntries(set) });
  } catch (error) {
    // Further lines would quote the file, which may hold an API key.
    const [reason] = messageOf(error).split('\n');
    throw new UsageError(
      `Temporal's settings could not be read: ${reason}. Check temporal.toml and the TEMPORAL_* variables.`,
    );
  }
}
