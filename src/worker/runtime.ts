import { join } from 'node:path';
import { Runtime } from '@temporalio/worker';
import { makePrivateFolder } from '../../activities/support/files.ts';
import { belayHome, type Environment } from '../../activities/support/home.ts';
import { fileLogger } from './log.ts';

/** Sets up logs and metrics for a process that Belay owns. A program that embeds a worker keeps its own. */
export async function installRuntime(env: Environment, echo?: (line: string) => void): Promise<void> {
  const { logs } = belayHome(env);
  await makePrivateFolder(logs);
  const bindAddress = env.BELAY_METRICS_ADDRESS;
  Runtime.install({
    logger: fileLogger(join(logs, 'worker.log'), echo),
    shutdownSignals: [],
    telemetryOptions: {
      logging: { filter: { core: 'WARN', other: 'WARN' }, forward: {} },
      metrics: bindAddress ? { prometheus: { bindAddress } } : undefined,
    },
  });
}
