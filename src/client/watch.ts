import { setTimeout as sleep } from 'node:timers/promises';
import { getRecord } from '../../activities/store/sessions.ts';
import { ifDamaged } from '../../activities/store/store.ts';
import { WAITING_FOR_KEY } from '../../workflows/protocol/faults.ts';
import type { SessionRecord } from '../../workflows/protocol/session.ts';
import { hasEnded } from '../../workflows/protocol/status.ts';
import type { Context } from './context.ts';
import { inspect, type View } from './inspect.ts';
import { Unreachable } from './link.ts';

const POLL_MS = 100;
/** Asking Temporal this often is what notices a dead engine or a terminated workflow. */
const POLLS_PER_LOOK = 15;
/** However short a wait is, Temporal gets this long to give a first answer. */
const FIRST_LOOK_MS = 10_000;

const KEY_NEEDED =
  'The engine has restarted, and waits for the API key. Run any `belay` command in a shell that has it.';

export interface WaitOptions {
  /** After this long the status is returned as it is, still `running`. */
  timeoutMs?: number;
  signal?: AbortSignal;
}

/** The session's record from the store, or from Temporal in the moment before the store has one. */
export async function knownRecord(context: Context, id: string): Promise<SessionRecord> {
  return (await getRecord(context.store, id).catch(ifDamaged)) ?? (await inspect(context, id)).record;
}

/** The session as it changes, through any outage. It ends only by `signal`, with that signal's reason. */
export async function* views(context: Context, id: string, signal?: AbortSignal): AsyncGenerator<View> {
  let isOut = false;
  let lackedKey = false;
  for (;;) {
    let view: View | undefined;
    try {
      view = await inspect(context, id, signal);
    } catch (error) {
      if (!(error instanceof Unreachable)) throw error;
      if (!isOut) context.notify(`${error.message}\nStill waiting.`);
    }
    isOut = !view;
    const lacksKey = view?.record.status.doing === WAITING_FOR_KEY;
    if (lacksKey && !lackedKey) context.notify(KEY_NEEDED);
    lackedKey ||= lacksKey;
    if (view) yield view;
    await untilNextLook(context, view?.record, signal);
  }
}

/** Waits until Temporal is due to be asked again, which is sooner if the stored state is no longer that of `last`. */
export async function untilNextLook(
  { store }: Context,
  last: SessionRecord | undefined,
  signal?: AbortSignal,
): Promise<void> {
  for (let polls = 0; polls < POLLS_PER_LOOK; polls++) {
    await sleep(POLL_MS);
    signal?.throwIfAborted();
    if (!last) continue;
    if (hasEnded(last.status.state) && !last.isResting) return;
    const stored = await getRecord(store, last.ref.id).catch(ifDamaged);
    if (stored?.status.state !== last.status.state) return;
  }
}

/** Waits until `isReached` holds, or the time is up. */
export async function waitFor(
  context: Context,
  id: string,
  isReached: (view: View) => boolean,
  { timeoutMs = Infinity, signal }: WaitOptions = {},
): Promise<View> {
  const deadline = performance.now() + timeoutMs;
  const expiry = new AbortController();
  const giveUp = (): void => expiry.abort();
  let last: View | undefined;
  const clock = setInterval(() => {
    if (performance.now() >= deadline + (last ? 0 : FIRST_LOOK_MS)) giveUp();
  }, POLL_MS);
  signal?.addEventListener('abort', giveUp);
  try {
    signal?.throwIfAborted();
    for await (last of views(context, id, expiry.signal)) if (isReached(last)) break;
  } catch (error) {
    signal?.throwIfAborted();
    if (!expiry.signal.aborted) throw error;
  } finally {
    clearInterval(clock);
    signal?.removeEventListener('abort', giveUp);
  }
  return last ?? { record: await knownRecord(context, id), open: true };
}

/** An ending counts once the workflow has closed, since only then does the store have all of it. */
export function endedOrNeedsPerson({ record, open, problem }: View): boolean {
  const { state } = record.status;
  return !open || problem !== undefined || state === 'waiting' || state === 'paused';
}
