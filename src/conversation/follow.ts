// Follows a session for as long as someone watches: through its ending, and on when it is continued.
import { setTimeout as sleep } from 'node:timers/promises';
import { getRecord } from '../../activities/store/sessions.ts';
import { type Store, ifDamaged } from '../../activities/store/store.ts';
import { messageOf } from '../../activities/system/errors.ts';
import type { SessionEvent } from '../../workflows/protocol/events.ts';
import { type Status, hasEnded } from '../../workflows/protocol/status.ts';
import { type RunningCommand, runningCommands } from '../client/commands.ts';
import type { Context } from '../client/context.ts';
import { reader } from '../client/events.ts';
import { inspect } from '../client/inspect.ts';
import { knownRecord } from '../client/watch.ts';
import { NO_PROGRESS, type Progress, advance, isUnderWay } from './progress.ts';

const POLL_MS = 2000;
/** A longer request stays clipped, and says how to see the rest. */
const DETAIL_LIMIT = 50_000;

export interface Watcher {
  /** Each event once, from the session's start. The log is read no faster than this returns. */
  event(event: SessionEvent, before: Progress, after: Progress): void | Promise<void>;
  /** The log has been read to its end. This comes several times a second, with or without news. */
  caughtUp(progress: Progress, status: Status, commands: RunningCommand[]): void | Promise<void>;
}

/** Reads only the store, so a watcher can never hold the session up. It returns when `signal` aborts. */
export async function follow(
  context: Context,
  id: string,
  watcher: Watcher,
  signal: AbortSignal,
): Promise<void> {
  const { store } = context;
  let record = await knownRecord(context, id);
  const log = reader(store, record.ref.uuid, true);
  let progress = NO_PROGRESS;
  const take = (event: SessionEvent): void | Promise<void> => {
    const before = progress;
    progress = advance(before, event);
    return watcher.event(event, before, progress);
  };

  // Loading Temporal's client is slow, so that waits until the past has been shown.
  let isOpen = false;
  void keepAlive(context, id, () => isOpen, signal);
  while (!signal.aborted) {
    for await (const event of log.onward()) await take(await unclipped(store, event));
    const ending = unloggedEnding(progress, record.status);
    if (ending) await take(ending);
    // The record is written before its events, so in this order it is never behind them.
    record = (await getRecord(store, id).catch(ifDamaged)) ?? record;
    await watcher.caughtUp(progress, record.status, await runningCommands(store, record));
    isOpen = !hasEnded(record.status.state);
    await log.grown(signal);
  }
}

async function unclipped(store: Store, event: SessionEvent): Promise<SessionEvent> {
  if (event.type !== 'request' || !event.request.whole) return event;
  const detail = await store.getContent(event.request.whole).catch(ifDamaged);
  if (!detail || detail.length > DETAIL_LIMIT) return event;
  return { ...event, request: { ...event.request, detail, whole: undefined } };
}

/** A workflow that was terminated has had no chance to log its end. */
function unloggedEnding(progress: Progress, status: Status): SessionEvent | undefined {
  const { id, state, result, updatedAt } = status;
  const isOfEarlierRun = updatedAt < (progress.since ?? '');
  if (state !== 'stopped' || !isUnderWay(progress) || isOfEarlierRun) return undefined;
  return { type: 'ended', state, result: result ?? '', id: updatedAt, time: updatedAt, session: id };
}

/** Polls Temporal, which restarts a dead engine and detects a terminated workflow. */
async function keepAlive(
  context: Context,
  id: string,
  isOpen: () => boolean,
  signal: AbortSignal,
): Promise<void> {
  let lastProblem: string | undefined;
  while (await sleep(POLL_MS, true, { signal }).catch(() => false)) {
    if (!isOpen()) continue;
    const trouble = await inspect(context, id, signal).then(({ problem }) => problem, messageOf);
    if (trouble && trouble !== lastProblem && !signal.aborted) context.notify(trouble);
    lastProblem = trouble;
  }
}
