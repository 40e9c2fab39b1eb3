const TICK_MS = 100;
/** A longer gap between two ticks means that the machine slept or this process was frozen. */
const LONGEST_TICK_MS = 500;

/** Like `setTimeout`, but counts only time spent awake. Returns the way to cancel. */
export function afterAwake(ms: number, action: () => void): () => void {
  let left = ms;
  let last = performance.now();
  const timer = setInterval(
    () => {
      const now = performance.now();
      left -= Math.min(now - last, LONGEST_TICK_MS);
      last = now;
      if (left > 0) return;
      clearInterval(timer);
      action();
    },
    Math.min(ms, TICK_MS),
  );
  return () => clearInterval(timer);
}
