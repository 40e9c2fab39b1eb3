import { setImmediate } from 'node:timers/promises';

const SLICE_MS = 20;

/** Long work awaits this function often. It lets the worker's heartbeats and other sessions have their turn. */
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
