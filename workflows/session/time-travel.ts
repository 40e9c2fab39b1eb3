import { condition } from '@temporalio/workflow';
import { pause, unpause } from '../driver/signals.ts';
import { describeConflicts } from '../protocol/conflicts.ts';
import type { Intake } from '../protocol/pulls.ts';
import type { Payload } from '../protocol/signals.ts';
import { isFlushed } from '../reports/outbox.ts';
import { perform } from '../scheduling/perform.ts';
import { emit, note } from '../state/control.ts';
import { ACCEPTED, closeIntake, closeOrder, refused } from '../state/receipts.ts';
import { endAsBefore, files, modeAt, nextStep, recordStep, tellModel, type Session } from './state.ts';
import { newWatch } from './steering.ts';

/** Appends a step that copies an earlier one. The steps between stay, so a rewind can itself be undone. */
export async function rewind(state: Session, { step, message, by }: Payload<'rewind'>): Promise<void> {
  // The activity reads the step from the store, so the latest records have to be there.
  note(state, `Rewinding to step ${step}.`);
  await condition(() => isFlushed(state));
  const { takenIn, parents, fallback } = state.at;
  const input = { ...files(state), step, takenIn, isPushed: state.following?.pull?.state === 'open' };
  const outcome = await perform(state, 'rewind', `rewind to step ${step}`, input);
  if (outcome.kind === 'declined') return decline(state, 'rewind', outcome.reason);

  const mode = modeAt(outcome.position, state.at.mode, state.profile);
  state.at = { ...outcome.position, step: state.at.step, parents, fallback, mode };
  nextStep(state);
  state.watch = newWatch(state.at.step);
  state.breakers = {};
  delete state.earlierAnswer;
  delete state.lastEnding;
  delete state.recheck;
  recordStep(state, `rewound to step ${step}`);
  emit(state, { type: 'rewound', to: step, step: state.at.step });
  if (message?.trim()) {
    state.orders.messages.push(message);
    unpause(state, by);
  } else {
    pause(state, 'until-message', by);
  }
  closeOrder(state, 'rewind', ACCEPTED);
}

/** Merges what the base branch has gained. The model resolves any conflicts, and the checks run again. */
export async function sync(state: Session, { ref }: Payload<'sync'>): Promise<void> {
  const outcome = await perform(state, 'sync', `sync with ${ref ?? 'the base branch'}`, {
    ...files(state),
    ref,
  });
  if (outcome.kind === 'declined') return decline(state, 'sync', outcome.reason);
  closeOrder(state, 'sync', ACCEPTED);
  if (outcome.kind === 'current') {
    note(state, 'The base has gained nothing, so there is nothing to sync.');
    return endAsBefore(state);
  }
  const { base, checkpoint, conflicts } = outcome;
  state.at = { ...state.at, base, checkpoint, conflicts };
  nextStep(state);
  delete state.lastEnding;
  delete state.recheck;
  const next =
    describeConflicts(outcome) ??
    'There were no conflicts. Check that the work still holds for what came in.';
  tellModel(state, `Belay has merged new commits of the base branch into the workspace. ${next}`);
  note(state, `Synced with ${base.slice(0, 12)}. ${listConflicts(conflicts)}`);
  recordStep(state, `synced with ${base.slice(0, 12)}`);
}

/** Merges commits of others. Finished work that takes them without a conflict needs only its checks, and no model. */
export async function takeIn(state: Session, order: Intake): Promise<void> {
  const { at, lastEnding, recheck } = state;
  const input = { ...files(state), ...order, parents: at.parents };
  const outcome = await perform(state, 'takeIn', 'take in the commits of others', input);
  closeIntake(state, order);
  if (outcome.kind === 'declined') note(state, `New commits were not taken in: ${outcome.reason}`, 'warning');
  if (outcome.kind !== 'taken') return state.recheck ? undefined : endAsBefore(state);

  const { base, checkpoint, commit, parents } = outcome;
  const conflicts = [...new Set([...(at.conflicts ?? []), ...outcome.conflicts])];
  const isBase = order.incoming?.isBase;
  state.at = { ...at, base, checkpoint, conflicts, parents, takenIn: isBase ? at.takenIn : commit };
  nextStep(state);
  const text = lastEnding?.state === 'done' ? lastEnding.result : recheck?.text;
  state.recheck = text !== undefined && conflicts.length === 0 ? { text, accepted: checkpoint } : undefined;
  delete state.lastEnding;

  const what = isBase ? 'new commits of the base branch' : 'commits that others have added to the branch';
  const next = describeConflicts(outcome) ?? 'There were no conflicts. Keep what they have changed.';
  tellModel(state, `Belay has merged ${what} into the workspace. ${next}`);
  note(state, `Took in ${what}, up to ${commit.slice(0, 12)}. ${listConflicts(outcome.conflicts)}`);
  recordStep(state, `took in ${commit.slice(0, 12)}`);
}

function listConflicts(conflicts: string[]): string {
  return conflicts.length > 0 ? `Conflicts: ${conflicts.join(', ')}` : 'No conflicts.';
}

function decline(state: Session, order: 'rewind' | 'sync', reason: string): void {
  closeOrder(state, order, refused(reason));
  endAsBefore(state);
}
