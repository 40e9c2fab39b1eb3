import { EVENTS } from '../../activities/store/sessions.ts';
import { type Store, pages } from '../../activities/store/store.ts';
import { type SessionEvent, isLive } from '../../workflows/protocol/events.ts';
import type { SessionRecord } from '../../workflows/protocol/session.ts';
import type { Context } from './context.ts';
import { knownRecord, untilNextLook, views } from './watch.ts';

const JUST_NOW_MS = 1000;

export interface EventOptions {
  /** Go on until the session ends, through any outage. */
  follow?: boolean;
  /** Include `delta` and `output` events, which stream what later events give whole. */
  live?: boolean;
  /** Begin after the event with this id. */
  after?: string;
  /** Ends the stream, without an error. */
  signal?: AbortSignal;
}

export async function* events(
  context: Context,
  id: string,
  { follow, live, after, signal }: EventOptions,
): AsyncGenerator<SessionEvent, void> {
  const { store } = context;
  const record = await knownRecord(context, id);
  const read = reader(store, record.ref.uuid, live, after);
  if (!follow) return yield* read.onward();

  const over = new AbortController();
  const finish = (): void => over.abort();
  signal?.addEventListener('abort', finish);
  const closed = untilClosed(context, record, over.signal).finally(finish);
  // A failure is thrown below, after the events that came before it.
  closed.catch(() => {});
  try {
    while (!signal?.aborted) {
      const isLast = over.signal.aborted;
      yield* read.onward();
      if (isLast) return await closed;
      await read.grown(over.signal);
    }
  } finally {
    signal?.removeEventListener('abort', finish);
    finish();
  }
}

/** All of a log so far, without the live events. */
export async function readLog(store: Store, uuid: string): Promise<SessionEvent[]> {
  const log = [];
  for await (const event of reader(store, uuid).onward()) log.push(event);
  return log;
}

/** Reads a log on from where it last stopped, dropping what a retry wrote twice. */
export function reader(
  store: Store,
  uuid: string,
  live = false,
  after?: string,
): { onward(): AsyncGenerator<SessionEvent, void>; grown(signal: AbortSignal): Promise<void> } {
  const seen = new Set<string>();
  let cursor = 0;
  let skipping = after !== undefined;
  return {
    async *onward() {
      for await (const page of pages<SessionEvent>(store, EVENTS, uuid, cursor)) {
        cursor = page.cursor;
        for (const event of page.items) {
          const isWanted = (live || !isLive(event)) && !seen.has(event.id);
          if (isWanted) seen.add(event.id);
          if (isWanted && !skipping) yield event;
          if (event.id === after) skipping = false;
        }
      }
    },
    grown: (signal) => store.grown(EVENTS, uuid, cursor, signal),
  };
}

async function untilClosed(context: Context, record: SessionRecord, signal: AbortSignal): Promise<void> {
  const { id, state, updatedAt } = record.status;
  // It was alive a moment ago, and loading Temporal's client to ask would slow a session that is just starting.
  if (state === 'running' && Date.now() - Date.parse(updatedAt) < JUST_NOW_MS)
    await untilNextLook(context, record, signal);
  let told: string | undefined;
  for await (const { open, problem } of views(context, id, signal)) {
    if (!open) return;
    if (problem && problem !== told) context.notify(problem);
    told = problem;
  }
}
