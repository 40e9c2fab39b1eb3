import {
  GracefulShutdownPeriodExpiredError,
  Worker,
  type ActivityInterceptorsFactory,
  type WorkerOptions,
} from '@temporalio/worker';
import { allQueues, type TemporalTarget } from '../engine/target.ts';
import { stayAwake } from './awake.ts';
import type { Link } from './connection.ts';
import { OLD_QUEUE_TUNING, OWN_QUEUE_TUNING, TUNING } from './tuning.ts';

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
  interceptors: ActivityInterceptorsFactory[];
  /** A task queue whose activities only this worker takes. */
  ownQueue?: string;
}

/** Runs Temporal's worker with Belay's tuning. */
export async function startPolling(link: Link, target: TemporalTarget, work: Work): Promise<Polling> {
  const { activities, workflowBundle, drainMs, interceptors, ownQueue } = work;
  const awake = stayAwake();
  const common = {
    ...TUNING,
    activities,
    connection: link.connection,
    namespace: target.namespace,
    interceptors: { activity: [awake.interceptor, ...interceptors] },
    shutdownGraceTime: drainMs,
    shutdownForceTime: drainMs + WIND_UP_MS,
  };
  const workers = await Promise.all(
    allQueues(target).map((taskQueue) => {
      const tuning = taskQueue === target.workQueue ? {} : OLD_QUEUE_TUNING;
      return Worker.create({ ...common, ...tuning, workflowBundle, taskQueue });
    }),
  );
  if (ownQueue) workers.push(await Worker.create({ ...common, ...OWN_QUEUE_TUNING, taskQueue: ownQueue }));

  function shutDown(): void {
    for (const worker of workers) if (worker.getState() === 'RUNNING') worker.shutdown();
  }
  const runs = workers.map((worker) =>
    worker
      .run()
      .catch((error: unknown) => {
        // What did not wind up in time is retried by the next worker.
        if (!(error instanceof GracefulShutdownPeriodExpiredError)) throw error;
      })
      .finally(shutDown),
  );
  const done = Promise.allSettled(runs).then(async () => {
    awake.release();
    await Promise.all(runs);
  });
  return { done, stop: () => (shutDown(), done) };
}
