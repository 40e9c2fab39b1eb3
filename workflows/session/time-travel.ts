import { condition } from '@temporalio/workflow';
import { pause, unpause } from '../driver/signals.ts';
import { describeConflicts } from '../protocol/conflicts.ts';
import type { Payload } from '../protocol/signals.ts';
import { isFlushed } from '../reports/outbox.ts';
import { perform } from '../scheduling/perform.ts';
import { emit, note } from '../state/control.ts';
import { ACCEPTED, closeOrder, refused } from '../state/receipts.ts';
import { endAsBefore, files, nextStep, recordStep, tellModel, type Session } from './state.ts';
import { newWatch } from './steering.ts';

/** Appends a step that copies an earlier one. The steps between stay, so a rewind can itself be undone. */
export async function rewind(state: Session, { step, message, by }: Payload<'rewind'>): Promise<void> {
  // The activity reads the step from the store, so the latest records have to be there.
  note(state, `Rewinding to step ${step}.`);
  await condition(() => isFlushed(state));
  const outcome = await perform(state, 'rewind', `rewind to step ${step}`, { ...files(state), step });
  if (outcome.kind === 'declined') return decline(state, 'rewind', outcome.reason);

  state.at = { ...outcome.position, step: state.at.step, fallback: state.at.fallback };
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
  note(
    state,
    `Synced with ${base.slice(0, 12)}. ${conflicts.length ? `Conflicts: ${conflicts.join(', ')}` : 'No conflicts.'}`,
  );
  recordStep(state, `synced with ${base.slice(0, 12)}`);
}

function decline(state: Session, order: 'rewind' | 'sync', reason: string): void {
  closeOrder(state, order, refused(reason));
  endAsBefore(state);
}
