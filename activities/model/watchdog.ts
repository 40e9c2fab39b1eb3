const TICKS = 20;

export interface Watchdog {
  /** Aborted when `feed` has not been called for `limitMs`. */
  signal: AbortSignal;
  feed: () => void;
  stop: () => void;
}

/** Counts ticks instead of reading a clock, so a machine's sleep, however long, is one tick. */
export function startWatchdog(limitMs: number): Watchdog {
  const controller = new AbortController();
  let silentTicks = 0;
  const timer = setInterval(() => {
    if (++silentTicks > TICKS) controller.abort();
  }, limitMs / TICKS);
  return {
    signal: controller.signal,
    feed: () => void (silentTicks = 0),
    stop: () => clearInterval(timer),
  };
}
