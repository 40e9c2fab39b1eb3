// What a session's log says of its result.
import type { SessionEvent } from '../../workflows/protocol/events.ts';
import type { Status } from '../../workflows/protocol/status.ts';

/** The account of each finished task, the first first, so that a small follow-up does not stand for the whole. */
export function accountsOf({ state, result, units }: Status, events: SessionEvent[]): string[] {
  // A campaign's result is of all its work, and a rewind may have undone any task before it.
  const since = units ? [] : events.slice(events.findLastIndex(({ type }) => type === 'rewound') + 1);
  const earlier = since.flatMap((event) =>
    event.type === 'ended' && event.state === 'done' ? event.result : [],
  );
  return [...new Set([...earlier, ...(state === 'done' ? [result ?? ''] : [])])];
}

/** What Belay has warned of on the way, each once. */
export function warningsOf({ notice }: Status, events: SessionEvent[]): string[] {
  const warnings = events.flatMap((event) =>
    event.type === 'note' && event.level === 'warning' ? event.text : [],
  );
  return [...new Set([...warnings, ...(notice ? [notice] : [])])];
}
