import { join } from 'node:path';
import type { MetricMeter } from '@temporalio/common';
import { Runtime } from '@temporalio/worker';
import { makePrivateFolder } from '../../activities/system/files.ts';
import { belayHome, type Environment } from '../../activities/system/home.ts';
import { fileLogger } from './log.ts';

/** Temporal's own buckets end at ten seconds, and a command may take an hour. */
const histogramBucketOverrides = {
  belay_tool_milliseconds: [10, 50, 250, 1000, 5000, 30_000, 120_000, 600_000, 3_600_000],
};

/**
 * Sets up logs and metrics for a process that Belay owns. A program that embeds a worker keeps its own.
 * Returns the meter, if metrics are served.
 */
export async function installRuntime(
  env: Environment,
  echo?: (line: string) => void,
): Promise<MetricMeter | undefined> {
  const { logs } = belayHome(env);
  await makePrivateFolder(logs);
  const bindAddress = env.BELAY_METRICS_ADDRESS;
  const { metricMeter } = Runtime.install({
    logger: fileLogger(join(logs, 'worker.log'), echo),
    shutdownSignals: [],
    telemetryOptions: {
      logging: { filter: { core: 'WARN', other: 'WARN' }, forward: {} },
      metrics: bindAddress ? { prometheus: { bindAddress, histogramBucketOverrides } } : undefined,
    },
  });
  return bindAddress ? metricMeter : undefined;
}
