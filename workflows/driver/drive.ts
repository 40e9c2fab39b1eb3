import {
  ActivityFailure,
  ApplicationFailure,
  CancellationScope,
  condition,
  continueAsNew,
  setCurrentDetails,
} from '@temporalio/workflow';
import { directChildren, stopChildren } from '../children/children.ts';
import { informParent, parentKnowsAll } from '../children/parent.ts';
import type { Status } from '../protocol/status.ts';
import { isFlushed, publishEvents } from '../reports/outbox.ts';
import { type Progress, statusOf } from '../reports/status.ts';
import { currentDetails } from '../reports/temporal-ui.ts';
import { BLOCKER, ask, withdraw } from '../requests/requests.ts';
import { attempt, causeOf, newKey } from '../scheduling/perform.ts';
import { historyIsLong, wait } from '../scheduling/waiting.ts';
import { type Control, emit, end, hasOrders, isInterrupted, isPaused } from '../state/control.ts';
import { refused, closeOrder } from '../state/receipts.ts';
import { listen } from './signals.ts';

/** What makes a workflow a session or a campaign. */
export interface Machine<State extends Control> {
  /** Does one piece of work, or waits once. It keeps in `state` all that the next turn needs. */
  turn(state: State): Promise<void>;
  /** Whether the next turn starts nothing new, and so need not wait for a pause to end. */
  goesOnWhilePaused(state: State): boolean;
  progress(state: State): Progress;
  /** Frees what the workflow holds, as it ends. */
  close(state: State): Promise<void>;
  /** Work that goes on beside the turns. */
  beside?(state: State): Promise<never>;
}

/** The input of a run that continues an earlier one. `task` and `repo` are there for people who read it. */
export interface Continued<State> {
  task: string;
  repo: string;
  state: State;
}

export function isContinued<State>(input: unknown): input is Continued<State> {
  return 'state' in Object(input);
}

/** Takes turns until the workflow ends. Between any two of them it can park, or continue as new. */
export function drive<State extends Control>(state: State, machine: Machine<State>): Promise<Status> {
  const progress = (): Progress => machine.progress(state);
  listen(state, progress);
  CancellationScope.current().cancelRequested.catch(
    () => (state.stopping ??= 'Stopped: the workflow was cancelled.'),
  );

  return CancellationScope.nonCancellable(async () => {
    void Promise.all([
      publishEvents(state, progress),
      directChildren(state),
      informParent(state),
      machine.beside?.(state),
    ]);
    // A condition is checked whenever anything has happened, so this one keeps the details current.
    void condition(() => (setCurrentDetails(currentDetails(statusOf(state, progress()))), false));

    while (!(state.ended && isSettled(state))) {
      await nextTurn(state, machine);
      await condition(() => isFlushed(state) && (!state.ended || parentKnowsAll(state)));
      if (!state.ended && historyIsLong(state)) {
        const { task, repo } = state.profile;
        await continueAsNew<(input: Continued<State>) => Promise<Status>>({ task, repo, state });
      }
    }
    const status = statusOf(state, progress());
    if (status.state === 'failed')
      throw ApplicationFailure.nonRetryable(status.result, 'SessionFailed', status);
    return status;
  });
}

async function nextTurn<State extends Control>(state: State, machine: Machine<State>): Promise<void> {
  if (state.ended) return reopen(state);
  if (state.ending) return shutDown(state, machine);
  if (state.blocker) return unblock(state);
  if (state.backoff) return backOff(state);
  const mayGoOn = (): boolean => !isPaused(state) || machine.goesOnWhilePaused(state);
  if (!mayGoOn() && !isInterrupted(state)) return wait(state, mayGoOn);
  const failure = await attempt(machine.turn(state));
  if (failure instanceof ActivityFailure) parkOnFailure(state, failure);
}

function isSettled(state: Control): boolean {
  return isFlushed(state) && !hasOrders(state);
}

/** Something arrived as the session was ending. It goes on, as it would had that come a moment later. */
function reopen(state: Control): void {
  if (!hasOrders(state)) return;
  state.ended = false;
  state.lastEnding = state.ending;
  delete state.ending;
  emit(state, { type: 'started', task: state.profile.task });
}

async function shutDown<State extends Control>(state: State, machine: Machine<State>): Promise<void> {
  withdraw(state);
  if (!state.ending || !(await stopChildren(state))) return;
  if (state.ending.state !== 'done') dropOrders(state, `the session has ${state.ending.state}`);
  await attempt(machine.close(state));
  state.ended = true;
  // A stop that came as the session was finishing by itself still holds for whatever wakes it.
  if (state.ending.state !== 'done') delete state.stopping;
  state.starved = false;
  delete state.paused;
  emit(state, { type: 'ended', state: state.ending.state, result: state.ending.result });
}

/** Holds the session at a `stuck` or `fault` request. Once that is allowed, the same turn is taken again. */
async function unblock(state: Control): Promise<void> {
  if (!state.blocker) return;
  const answer = await ask(state, BLOCKER, state.blocker);
  if (!answer && !isInterrupted(state)) return;
  if (answer?.decision === 'deny') state.stopping ??= `Stopped: ${state.blocker.summary}`;
  if (answer?.message) state.orders.messages.push(answer.message);
  if (!answer) {
    withdraw(state);
    newKey(state); // Other work follows, which must not find the failed work's outcome under its key.
  }
  delete state.blocker;
}

async function backOff(state: Control): Promise<void> {
  await wait(state, () => !state.backoff, state.backoff);
  if (isInterrupted(state) || Date.now() >= (state.backoff?.until ?? 0)) delete state.backoff;
}

export function parkOnFailure(state: Control, failure: ActivityFailure): void {
  const { message } = causeOf(failure);
  if (state.stopping !== undefined) return end(state, 'stopped', state.stopping);
  dropOrders(state, message);
  state.blocker = {
    kind: 'fault',
    summary: message,
    detail: `${message}\n\nBelay tried \`${failure.activityType}\` several times. Mend the cause, then allow this request to try again; nothing that was finished is repeated. Denying stops the session.`,
  };
}

function dropOrders(state: Control, reason: string): void {
  closeOrder(state, 'rewind', refused(reason));
  closeOrder(state, 'sync', refused(reason));
  delete state.orders.interrupt;
}
