import { getRecord, putRecord } from '../../activities/store/sessions.ts';
import { ifDamaged } from '../../activities/store/store.ts';
import { BelayError } from '../../activities/system/errors.ts';
import type { SessionRecord } from '../../workflows/protocol/session.ts';
import { type Status, TEXT_LIMITS, hasEnded } from '../../workflows/protocol/status.ts';
import { oneLine } from '../../workflows/protocol/text.ts';
import type { Context } from './context.ts';
import type { Temporal } from './temporal.ts';

export interface SessionStatus extends Status {
  /** Set when Temporal cannot run the session's workflow: why, and what to do. The rest is then as last stored. */
  problem?: string;
}

/** A session as Temporal and the store know it together. */
export interface View {
  record: SessionRecord;
  /** Whether its workflow is running. Once it is not, the store has everything. */
  open: boolean;
  problem?: string;
}

const CUT_SHORT = {
  terminated: 'Its workflow was terminated in Temporal.',
  unknown: 'Temporal no longer has its workflow.',
};

export function inspect(context: Context, id: string, signal?: AbortSignal): Promise<View> {
  return context.link.call((temporal) => look(context, temporal, id), signal);
}

export function statusOf({ record, problem }: View): SessionStatus {
  return problem ? { ...record.status, problem } : record.status;
}

export function describeFailure(failure: string): string {
  return (
    `Its workflow keeps failing: ${oneLine(failure, TEXT_LIMITS.preview)}\n` +
    'Go back to the Belay version that started it. Or end it with `belay stop`; `belay send` then goes on from its last step.'
  );
}

async function look({ store }: Context, temporal: Temporal, id: string): Promise<View> {
  const run = await temporal.describe(id);
  const stored = await getRecord(store, id).catch(ifDamaged);
  if (run.state !== 'open' && stored && hasEnded(stored.status.state)) return { record: stored, open: false };

  if (run.state === 'terminated' || run.state === 'unknown') {
    const result = CUT_SHORT[run.state];
    if (!stored) throw new BelayError(`Session ${id} never got under way. ${result}`);
    const record = asStopped(stored, result);
    // Nothing else will tell `ls` and `inbox`.
    await putRecord(store, record);
    return { record, open: false };
  }

  const open = run.state === 'open';
  const answer = open && run.failure ? { failure: run.failure } : await temporal.record(id);
  if (!('failure' in answer)) return { record: answer, open: open || !hasEnded(answer.status.state) };
  const problem = describeFailure(answer.failure);
  if (!stored) throw new BelayError(`Session ${id} never got under way. ${problem}`);
  return { record: stored, open, problem };
}

function asStopped(record: SessionRecord, result: string): SessionRecord {
  const idle = { requests: [], doing: undefined, until: undefined };
  return { ...record, status: { ...record.status, ...idle, state: 'stopped', result } };
}
