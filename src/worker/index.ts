// `belay-agent/worker`. It is apart from `belay-agent` because it loads Temporal's native worker.
import type { Environment } from '../../activities/system/home.ts';
import { startWorker as start } from './worker.ts';

export interface WorkerOptions {
  /** Names the cluster (`TEMPORAL_ADDRESS`), the home and the model keys. By default, `process.env`. */
  env?: Environment;
}

export interface Worker {
  /** Resolves once it has stopped, and rejects if it fails for good. */
  done: Promise<void>;
  /** Gives running activities a few seconds, and leaves the rest to the next worker. */
  stop(): Promise<void>;
}

/** Starts a worker in this process, and returns once it is polling. */
export async function startWorker({ env = process.env }: WorkerOptions = {}): Promise<Worker> {
  const worker = await start({ env });
  return { done: worker.done, stop: () => worker.stop() };
}
