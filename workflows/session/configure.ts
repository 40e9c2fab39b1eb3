// What a change of settings means for the work in hand.

import { condition } from '@temporalio/workflow';
import { applyConfiguration } from '../driver/configure.ts';
import type { Payload } from '../protocol/signals.ts';
import { withdraw } from '../requests/requests.ts';
import { emit, note } from '../state/control.ts';
import { renewKeys } from '../state/keys.ts';
import { BEGIN, endAsBefore, tellModel, type Session } from './state.ts';

/** Work that an earlier run left unfinished comes first, since its outcome is of the old settings. */
export function isDueToConfigure({ orders, phase, doing }: Session): boolean {
  return orders.configure !== undefined && phase.kind !== 'open' && !doing;
}

/** A unit gets new settings by being started again, between two steps. */
export function stopIfOutdated(state: Session): void {
  if (state.parent?.directive.isOutdated)
    state.stopping ??= "Stopped, to start again under its campaign's new settings.";
}

/** Runs beside the loop, so that such a unit does not wait for an old check, or for a model that is failing. */
export async function stopWhenOutdated(state: Session): Promise<never> {
  const isInStep = (): boolean =>
    ['model', 'tools', 'checkpoint'].includes(state.phase.kind) && !state.blocker && !state.backoff;
  for (;;) {
    await condition(
      () => !!state.parent?.directive.isOutdated && !isInStep() && !state.ending && !state.stopping,
    );
    stopIfOutdated(state);
  }
}

export async function configure(state: Session): Promise<void> {
  const { blocker } = state;
  const wanted = { ...state.orders.configure };
  const changed = await applyConfiguration(state);
  if (wanted.mode === state.profile.chosenMode) switchMode(state, wanted);
  // To name the model that the session has is to take the work back from the fallback.
  if (wanted.model === state.profile.model) {
    state.breakers = {};
    delete state.at.fallback;
  }
  // A restart that loses part of the conversation needs a person's yes, which a change of settings is not.
  if (blocker && !state.blocker && state.phase.kind === 'model') state.phase = BEGIN;

  const [verify, setup] = [changed.includes('verify'), changed.includes('setup')];
  // The first message of a conversation names the checks itself.
  if (state.at.head !== undefined) {
    if (verify) tellModel(state, describeVerify(wanted.verify));
    if (setup)
      tellModel(state, 'The user has changed the setup command, and Belay has set the workspace up again.');
  }
  if (verify || setup) redoChecks(state, setup);
  endAsBefore(state);
}

/** An open request stays open: a person who passes through `auto` has not approved it. */
function switchMode(state: Session, { mode, by }: Payload<'configure'>): void {
  if (!mode || mode === state.at.mode) return;
  emit(state, { type: 'configured', changes: [{ name: 'mode', from: state.at.mode, to: mode }], by });
  state.at.mode = mode;
  if (Object.keys(state.children).length > 0)
    note(state, 'Subagents that are at work keep the mode that they began in.');
}

function describeVerify(command = ''): string {
  const rule = command.trim()
    ? `When you finish, Belay now runs \`${command}\`, and the task is done only if that passes.`
    : 'Belay now runs none when you finish.';
  return `The user has changed the verify command. ${rule} The earlier one no longer counts.`;
}

/** Nothing that the old commands have shown counts any longer. */
function redoChecks(state: Session, isSetupNew: boolean): void {
  const { phase, lastEnding, proven } = state;
  state.watch.failedChecks = [];
  // The proof now holds for no files, but the findings that people have cleared stay cleared.
  if (proven) proven.checkpoint = '';

  // A run that failed or was lost has left its outcome under the key that the next would ask for.
  if (phase.kind === 'prepare' || phase.kind === 'check') renewKeys(state);
  if (phase.kind !== 'prepare') state.needsSetup ||= isSetupNew;
  else if (phase.stage !== 'workspace') state.phase = { kind: 'prepare', stage: 'workspace' };

  if (phase.kind === 'check') {
    withdraw(state);
    phase.isOutdated = true;
    state.recheck = { ...phase.answer, accepted: phase.accepted };
  } else if (lastEnding?.state === 'done') {
    state.recheck = { text: lastEnding.result, accepted: state.at.checkpoint };
  }
  // A session fails only for its workspace, setup or verify. One that a person has stopped stays so.
  if (lastEnding?.state !== 'stopped') delete state.lastEnding;
}
