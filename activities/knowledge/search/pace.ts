import { setImmediate } from 'node:timers/promises';

const SLICE_MS = 20;

/**
 * Returns a function for long loops to await. It yields to the event loop, so that heartbeats and other sessions
 * keep running.
 */
export function pacer(signal: AbortSignal): () => Promise<void> {
  let since = performance.now();
  return async () => {
    if (performance.now() - since < SLICE_MS) return;
    await setImmediate();
    signal.throwIfAborted();
    since = performance.now();
  };
}

export function* batches<T>(items: T[], size: number): Generator<T[]> {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}
