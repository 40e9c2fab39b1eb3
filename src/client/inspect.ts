import { getRecord, putStatus } from '../../activities/store/sessions.ts';
import { ifDamaged, type Store } from '../../activities/store/store.ts';
import { BelayError } from '../../activities/system/errors.ts';
import type { SessionRecord } from '../../workflows/protocol/session.ts';
import { isFinal, TEXT_LIMITS, type Status } from '../../workflows/protocol/status.ts';
import { oneLine } from '../../workflows/protocol/text.ts';
import { type RunningCommand, runningCommands } from './commands.ts';
import type { Context } from './context.ts';
import type { Temporal } from './temporal.ts';

export interface SessionStatus extends Status {
  /** Set when Temporal cannot run the session's workflow: why, and what to do. The rest is then as last stored. */
  problem?: string;
  /** Set while it, or a child of it, runs commands. */
  commands?: RunningCommand[];
}

/** A session as Temporal and the store know it together. */
export interface View {
  record: SessionRecord;
  /** Whether its workflow is at work. Once it is not, the store has everything. */
  open: boolean;
  problem?: string;
}

/** Whether it has a workflow, if only one that follows its pull requests. */
export function isRunning({ open, record }: View): boolean {
  return open || record.isResting === true;
}

const CUT_SHORT = {
  terminated: 'Its workflow was terminated in Temporal.',
  unknown: 'Temporal no longer has its workflow.',
  finished: 'Its workflow failed before it could end the session.',
};

export function inspect(context: Context, id: string, signal?: AbortSignal): Promise<View> {
  return context.link.call((temporal) => look(context, temporal, id), signal);
}

export async function statusOf({ store }: Context, { record, problem }: View): Promise<SessionStatus> {
  const commands = await runningCommands(store, record);
  return { ...record.status, ...(problem && { problem }), ...(commands.length > 0 && { commands }) };
}

export function describeFailure(failure: string): string {
  return (
    `Its workflow keeps failing: ${oneLine(failure, TEXT_LIMITS.preview)}\n` +
    'Go back to the Belay version that started it. Or end it with `belay stop`; `belay send` then goes on from what the store has.'
  );
}

async function look({ store, link }: Context, temporal: Temporal, id: string): Promise<View> {
  const run = await temporal.describe(id);
  const stored = await getRecord(store, id).catch(ifDamaged);
  if (run.state !== 'open' && stored && isFinal(stored.status)) return { record: stored, open: false };

  if (run.state === 'unknown') await link.confirmEngine(temporal);
  if (run.state === 'terminated' || run.state === 'unknown')
    return cutShort(store, id, stored, CUT_SHORT[run.state]);

  const open = run.state === 'open';
  const answer = open && run.failure ? { failure: run.failure } : await temporal.record(id);
  if ('failure' in answer) {
    const problem = describeFailure(answer.failure);
    if (!stored) throw new BelayError(`Session ${id} never got under way. ${problem}`);
    return open ? { record: stored, open, problem } : cutShort(store, id, stored, CUT_SHORT.finished);
  }
  if (open || isFinal(answer.status)) return { record: answer, open: open && !answer.isResting };
  // Either a new run has begun since the first look, or this one failed in the middle of its work.
  if ((await temporal.describe(id)).state === 'open') return { record: answer, open: true };
  const latest = await getRecord(store, id).catch(ifDamaged);
  if (latest && isFinal(latest.status)) return { record: latest, open: false };
  return cutShort(store, id, latest ?? answer, CUT_SHORT.finished);
}

async function cutShort(
  store: Store,
  id: string,
  stored: SessionRecord | undefined,
  result: string,
): Promise<View> {
  if (!stored) throw new BelayError(`Session ${id} never got under way. ${result}`);
  const idle = { requests: [], doing: undefined, until: undefined, following: undefined };
  const unit = stored.status.unit && { name: stored.status.unit.name, state: 'pending' as const };
  // Work that was done stays so.
  const ending =
    stored.status.following && stored.status.result !== null
      ? { state: 'done' as const, notice: `${result} \`belay pr\` follows its pull requests again.` }
      : { state: 'stopped' as const, result, unit };
  const record: SessionRecord = { ...stored, status: { ...stored.status, ...idle, ...ending } };
  // Nothing else will tell `ls` and `inbox`.
  await putStatus(store, record);
  return { record, open: false };
}
