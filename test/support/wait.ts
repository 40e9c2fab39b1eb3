import { setTimeout as sleep } from 'node:timers/promises';

/** Polls until `check` gives something, and returns that. */
export async function eventually(check, what = String(check), timeoutMs = 60_000) {
  for (const deadline = performance.now() + timeoutMs; performance.now() < deadline; await sleep(20)) {
    const value = await check();
    if (value) return value;
  }
  throw new Error(`This never came true: ${what}`);
}

/** A promise, and the function that resolves it. */
export function gate() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return { opened, open };
}
