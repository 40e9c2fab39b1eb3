// A unit's session has ended by the time that its campaign decides what becomes of it. This is what the decision
// makes of the unit's record and log.
import type { UnitChange, UnitState } from '../../workflows/protocol/campaign.ts';
import type { EventBody, SessionEvent } from '../../workflows/protocol/events.ts';
import type { SessionRecord } from '../../workflows/protocol/session.ts';
import { hasEnded, type EndState } from '../../workflows/protocol/status.ts';
import { someOf } from '../../workflows/protocol/text.ts';

const NAMES_SHOWN = 10;

/** One unit's part of a campaign's `units` event. */
export interface UnitOutcome extends UnitChange {
  state: Exclude<UnitState, 'running' | 'waiting'>;
  eventId: string;
  time: string;
}

/** A parked unit can still land, together with others. */
const SESSION_STATES: Partial<Record<UnitState, EndState>> = {
  landing: 'done',
  landed: 'done',
  parked: 'failed',
  skipped: 'stopped',
};

/** Undefined if the record says so already, or is newer: the unit has started again, or been moved on since. */
export function recordAfter<Stored extends SessionRecord>(
  record: Stored,
  outcome: UnitOutcome,
): Stored | undefined {
  const { status, counters } = record;
  const { name, state, time } = outcome;
  const reason = outcome.note ?? (outcome.unchanged ? 'It changed nothing.' : undefined);
  if (status.updatedAt > time || (status.unit?.state === state && status.unit.reason === reason))
    return undefined;
  const ending = SESSION_STATES[state];
  // A unit whose workflow was terminated has recorded no ending of its own.
  const cutShort = ending &&
    !hasEnded(status.state) && { result: reason ?? '', requests: [], doing: undefined, until: undefined };
  return {
    ...record,
    // The rise keeps a late copy of the unit's own last report from undoing this.
    counters: { ...counters, revision: counters.revision + 1 },
    status: {
      ...status,
      ...cutShort,
      state: ending ?? status.state,
      unit: { name, state, reason },
      updatedAt: time,
    },
  };
}

/** Their ids follow from the campaign's event, so readers drop what a retry repeats. `output` is that of `failure`. */
export function eventsAfter(session: string, outcome: UnitOutcome, output?: string): SessionEvent[] {
  const { eventId, time, state, failure } = outcome;
  if (state === 'landing') return [];
  const bodies: EventBody[] = [];
  // A skip may name the failure again, but no check has run for it.
  if (failure && output !== undefined && state !== 'skipped') {
    const run = { call: `${eventId}-landing`, check: 'verify', command: failure.command } as const;
    bodies.push(
      { type: 'check-started', ...run },
      { type: 'check-ended', ...run, passed: false, text: output },
    );
  }
  const isSetback = state === 'parked' || state === 'skipped';
  bodies.push({ type: 'note', level: isSetback ? 'warning' : 'info', text: describe(outcome) });
  return bodies.map((body) => ({ ...body, id: `${eventId}-${body.type}`, time, session }));
}

function describe({ state, note, unchanged, landedWith = [], moreLandedWith }: UnitOutcome): string {
  if (unchanged) return 'It changed nothing, so its campaign had nothing to land.';
  const others =
    landedWith.length > 0 ? ` together with ${someOf(landedWith, NAMES_SHOWN, moreLandedWith)}` : '';
  const deed = state !== 'pending' ? `${state} it${others}` : note ? 'sent it back' : 'will start it again';
  return `Its campaign ${deed}${note ? `: ${note}` : '.'}`;
}
