import { useEffect, useState } from 'preact/hooks';
import { messageOf } from '../../../activities/system/errors.ts';
import { Log } from './log.ts';
import { changes, events, get } from './server.ts';

const POLL_MS = 1000;
const HIDDEN_POLL_MS = 15_000;

export interface Loaded<T> {
  value?: T;
  error?: string;
}

/** What the server has at `path`, asked for again when `version` changes. Without a path, nothing. */
export function useFetched<T>(path: string | undefined, version?: unknown): Loaded<T> {
  const [loaded, setLoaded] = useState<Loaded<T>>({});
  useTask(async (signal) => void (path && (await load(path, signal, setLoaded))), [path, version]);
  return loaded;
}

/** The same, kept up to date. The last value stays through a failure. */
export function usePolled<T>(path: string): Loaded<T> {
  const [loaded, setLoaded] = useState<Loaded<T>>({});
  const version = useEventCount(changes, 'change') + useEventCount(document, 'visibilitychange');
  useTask(
    async (signal) => {
      while (!signal.aborted) {
        await load(path, signal, setLoaded);
        await sleep(document.hidden ? HIDDEN_POLL_MS : POLL_MS);
      }
    },
    [path, version],
  );
  return loaded;
}

/** A session's log as it grows. A hidden tab lets go of its stream: a browser allows only six to a server. */
export function useLog(id: string, hasEnded: boolean): Log {
  const [log] = useState(() => new Log());
  const [, setLastId] = useState<string>();
  const shown = useEventCount(document, 'visibilitychange');
  useTask(
    async (signal) => {
      for (; !signal.aborted && !document.hidden; await sleep(POLL_MS)) {
        try {
          for await (const batch of events(id, log.lastId, signal)) {
            if (signal.aborted) return;
            for (const event of batch) log.add(event);
            setLastId(log.lastId);
          }
          if (hasEnded) return;
        } catch {
          // The status, which is polled, shows the failure.
        }
      }
    },
    [hasEnded, shown],
  );
  return log;
}

export interface Submission {
  busy: boolean;
  error?: string;
  run: (work: () => Promise<unknown>) => void;
}

/** Tracks an action that the user started: whether it is running, and why it failed. */
export function useSubmission(): Submission {
  const [state, setState] = useState<Omit<Submission, 'run'>>({ busy: false });
  function run(work: () => Promise<unknown>): void {
    if (state.busy) return;
    setState({ busy: true });
    work().then(
      () => setState({ busy: false }),
      (error) => setState({ busy: false, error: messageOf(error) }),
    );
  }
  return { ...state, run };
}

/** How often an event has fired. */
export function useEventCount(target: EventTarget, type: string): number {
  const [count, setCount] = useState(0);
  useTask((signal) => target.addEventListener(type, () => setCount((count) => count + 1), { signal }), []);
  return count;
}

/** An effect that is cleaned up by aborting its signal. */
export function useTask(task: (signal: AbortSignal) => unknown, inputs: unknown[]): void {
  useEffect(() => {
    const controller = new AbortController();
    task(controller.signal);
    return () => controller.abort();
  }, inputs);
}

async function load<T>(
  path: string,
  signal: AbortSignal,
  set: (update: (earlier: Loaded<T>) => Loaded<T>) => void,
): Promise<void> {
  try {
    const value = await get<T>(path, signal);
    set(() => ({ value }));
  } catch (error) {
    if (!signal.aborted) set(({ value }) => ({ value, error: messageOf(error) }));
  }
}

function sleep(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}
