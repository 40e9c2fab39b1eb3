// `belay-agent/worker`. It is apart from `belay-agent` because it loads Temporal's native worker.
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { copyBuild, runsFromCopy } from '../../activities/system/build.ts';
import { reviveError } from '../../activities/system/errors.ts';
import { belayHome, type Environment } from '../../activities/system/home.ts';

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
  if (runsFromCopy()) return (await import('./worker.ts')).startWorker({ env });
  const copy = pathToFileURL(join(await copyBuild(belayHome(env)), 'dist/embedded-worker.js'));
  const copied = (await import(copy.href)) as { startWorker: typeof startWorker };
  const worker = await copied.startWorker({ env }).catch(rethrow);
  return { done: worker.done.catch(rethrow), stop: () => worker.stop().catch(rethrow) };
}

/** The copy has error classes of its own, which the caller's `instanceof` would not know. */
function rethrow(error: Error): never {
  throw error.name === 'UsageError' || error.name === 'BelayError' ? reviveError(error) : error;
}
