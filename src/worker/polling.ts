import { GracefulShutdownPeriodExpiredError, Worker, type WorkerOptions } from '@temporalio/worker';
import type { TemporalTarget } from '../engine/target.ts';
import { stayAwake } from './awake.ts';
import type { Link } from './connection.ts';
import { TUNING } from './tuning.ts';

/** How long activities have to wind up once they are cancelled at the end of a drain. */
const WIND_UP_MS = 1500;

export interface Polling {
  /** Takes no more tasks, gives running activities the drain time, and resolves as `done` does. */
  stop(): Promise<void>;
  /** Resolves once it has stopped, and rejects if it fails for good. */
  done: Promise<void>;
}

interface Work extends Pick<WorkerOptions, 'activities' | 'workflowBundle'> {
  drainMs: number;
}

/** Runs Temporal's worker with Belay's tuning. */
export async function startPolling(link: Link, target: TemporalTarget, work: Work): Promise<Polling> {
  const { drainMs, ...code } = work;
  const awake = stayAwake();
  const worker = await Worker.create({
    ...TUNING,
    ...code,
    connection: link.connection,
    namespace: target.namespace,
    taskQueue: target.taskQueue,
    interceptors: { activity: [awake.interceptor] },
    shutdownGraceTime: drainMs,
    shutdownForceTime: drainMs + WIND_UP_MS,
  });
  const done = worker
    .run()
    .catch((error: unknown) => {
      // What did not wind up in time is retried by the next worker.
      if (!(error instanceof GracefulShutdownPeriodExpiredError)) throw error;
    })
    .finally(() => awake.release());
  return {
    done,
    stop() {
      if (worker.getState() === 'RUNNING') worker.shutdown();
      return done;
    },
  };
}
