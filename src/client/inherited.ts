import { getRecord } from '../../activities/store/sessions.ts';
import type { SessionEvent } from '../../workflows/protocol/events.ts';
import type { SessionRecord } from '../../workflows/protocol/session.ts';
import type { Context } from './context.ts';
import { readLog } from './events.ts';

/** What led up to a fork: the logs of its sources, as far as the step that it starts from. */
export async function inheritedEvents(context: Context, { status }: SessionRecord): Promise<SessionEvent[]> {
  const origin = status.forkedFrom;
  const source = origin && (await getRecord(context.store, origin.id));
  if (!source) return [];
  const log = [
    ...(await inheritedEvents(context, source)),
    ...(await readLog(context.store, source.ref.uuid)),
  ];
  const last = log.findLastIndex((event) => 'step' in event && event.step <= origin.step);
  // The first event gives the task, also to a fork from before any step.
  return log.slice(0, Math.max(0, last) + 1);
}
