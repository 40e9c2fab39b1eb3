import { useEffect, useMemo, useState } from 'preact/hooks';
import { messageOf } from '../../../activities/system/errors.ts';
import type { SessionEvent } from '../../../workflows/protocol/events.ts';
import { type Status, isFinal } from '../../../workflows/protocol/status.ts';
import { Log } from './log.ts';
import { type ConnectionState, NoAnswer, changes, connection, events, get, sessionPath } from './server.ts';

const POLL_MS = 1000;
const RETRY_MS = 2000;
const HIDDEN_POLL_MS = 15_000;

export interface Loaded<T> {
  value?: T;
  error?: string;
}

/**
 * What the server has at `path`, asked for until it comes, and again when `version` changes. Until then the earlier value
 * stays, without `isCurrent`. Without a path, nothing.
 */
export function useFetched<T>(
  path: string | undefined,
  version?: string | boolean,
): Loaded<T> & { isCurrent: boolean } {
  const [loaded, setLoaded] = useState<Loaded<T>>({});
  const [came, setCame] = useState<string>();
  const wanted = `${path} ${version}`;
  useTask(
    async (signal) => {
      if (!path) return;
      while (!signal.aborted && !(await load(() => get<T>(path, signal), signal, setLoaded)))
        await sleep(RETRY_MS);
      if (!signal.aborted) setCame(wanted);
    },
    [wanted],
  );
  return { ...loaded, isCurrent: came === wanted };
}

/** The same, kept up to date. The last value stays through a failure. */
export function usePolled<T>(path: string): Loaded<T> {
  return useRepeated((signal) => get<T>(path, signal), path);
}

/** What `ask` gives, every second and after each action. It starts over when `subject` changes. */
export function useRepeated<T>(ask: (signal: AbortSignal) => Promise<T>, subject: unknown): Loaded<T> {
  const [loaded, setLoaded] = useState<Loaded<T>>({});
  const version = useEventCount(changes, 'change') + useEventCount(document, 'visibilitychange');
  useTask(
    async (signal) => {
      while (!signal.aborted) {
        await load(() => ask(signal), signal, setLoaded);
        await sleep(document.hidden ? HIDDEN_POLL_MS : POLL_MS);
      }
    },
    [subject, version],
  );
  return loaded;
}

/** A session's log as it grows. A hidden tab lets go of its stream: a browser allows only six to a server. */
export function useLog(status: Status): Log {
  const { id, forkedFrom } = status;
  const inherited = useFetched<SessionEvent[]>(forkedFrom && `${sessionPath(id)}/inherited`).value;
  const log = useMemo(() => new Log(forkedFrom, inherited), [inherited]);
  const [, setLastId] = useState<string>();
  const shown = useEventCount(document, 'visibilitychange');
  const isOver = isFinal(status);
  useTask(
    async (signal) => {
      if (forkedFrom && !inherited) return;
      for (; !signal.aborted && !document.hidden; await sleep(POLL_MS)) {
        try {
          for await (const batch of events(id, log.lastId, signal)) {
            if (signal.aborted) return;
            for (const event of batch) log.add(event);
            setLastId(log.lastId);
          }
          if (isOver) return;
        } catch {
          // The status, which is polled, shows the failure.
        }
      }
    },
    // A session can be woken and end again between two looks at its status.
    [log, isOver && status.updatedAt, shown],
  );
  return log;
}

export function useConnection(): ConnectionState {
  useEventCount(connection, 'change');
  return connection.state;
}

export interface Submission {
  busy: boolean;
  error?: string;
  run: (work: () => Promise<unknown>) => void;
}

/** Tracks an action that the user started: whether it is running, and why it failed. */
export function useSubmission(): Submission {
  const [{ busy, failure }, setState] = useState<{ busy: boolean; failure?: unknown }>({ busy: false });
  const isOver = useConnection() === 'up' && failure instanceof NoAnswer;
  useEffect(() => void (isOver && setState({ busy: false })), [isOver]);
  function run(work: () => Promise<unknown>): void {
    if (busy) return;
    setState({ busy: true });
    work().then(
      () => setState({ busy: false }),
      (failure: unknown) => setState({ busy: false, failure }),
    );
  }
  return { busy, error: failure === undefined ? undefined : messageOf(failure), run };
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

/** Returns whether the value came. */
async function load<T>(
  ask: () => Promise<T>,
  signal: AbortSignal,
  set: (update: (earlier: Loaded<T>) => Loaded<T>) => void,
): Promise<boolean> {
  try {
    const value = await ask();
    set(() => ({ value }));
    return true;
  } catch (failure) {
    const error = failure instanceof NoAnswer ? undefined : messageOf(failure);
    if (!signal.aborted) set(({ value }) => ({ value, error }));
    return false;
  }
}

function sleep(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}
