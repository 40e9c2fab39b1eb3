import {
  ActivityFailure,
  ApplicationFailure,
  CancellationScope,
  condition,
  makeContinueAsNewFunc,
  proxyLocalActivities,
  setCurrentDetails,
} from '@temporalio/workflow';
import { directChildren, reconnect, stopChildren, unconfirmedChild } from '../children/children.ts';
import { informParent, parentKnowsAll } from '../children/parent.ts';
import type { Activities } from '../protocol/activities.ts';
import type { Snapshot } from '../protocol/session.ts';
import type { Status } from '../protocol/status.ts';
import { VERSION } from '../protocol/version.ts';
import { endFollowing, follow } from '../pulls/follow.ts';
import { isFlushed, publishEvents, report, trimOutbox } from '../reports/outbox.ts';
import { statusOf, type Progress } from '../reports/status.ts';
import { currentDetails } from '../reports/temporal-ui.ts';
import { ask, BLOCKER, withdraw } from '../requests/requests.ts';
import { attempt, causeOf } from '../scheduling/perform.ts';
import { historyIsLong, wait } from '../scheduling/waiting.ts';
import {
  emit,
  end,
  hasOrders,
  isInterrupted,
  isPaused,
  note,
  PENDING_ORDERS,
  type Control,
  type Ending,
} from '../state/control.ts';
import { expectUpdate, hasPieces, isFollowing, takePullOrder } from '../state/following.ts';
import { renewKeys } from '../state/keys.ts';
import { closeOrder, refused } from '../state/receipts.ts';
import { listen } from './signals.ts';

/** What makes a workflow a session or a campaign. */
export interface Machine<State extends Control> {
  /**
   * Does one piece of work, or waits once. It keeps in `state` all that the next turn needs, and must be safe to take
   * again from the state at any of its awaits: that happens after a failure, an upgrade and the loss of a workflow.
   */
  turn(state: State): Promise<void>;
  /** Whether the next turn starts nothing new, and so need not wait for a pause to end. */
  goesOnWhilePaused(state: State): boolean;
  progress(state: State): Progress;
  /** What the store needs beside the record, for the work to go on without this workflow. */
  snapshot(state: State): Snapshot | undefined;
  /** Frees what the workflow holds, as it ends. */
  close(state: State): Promise<void>;
  /** Work that goes on beside the turns. */
  beside?(state: State): Promise<never>;
}

/** The input of a run that continues an earlier one. `task` and `repo` are there for people who read it. */
export interface Continued<State> {
  version: number;
  task: string;
  repo: string;
  state: State;
}

export function isContinued<State>(input: unknown): input is Continued<State> {
  return 'state' in Object(input);
}

export function continueAsNewWith<State extends Control>(state: State, taskQueue?: string): Promise<never> {
  trimOutbox(state);
  const { task, repo } = state.profile;
  const input: Continued<State> = { version: VERSION, task, repo, state };
  return makeContinueAsNewFunc<(input: Continued<State>) => Promise<Status>>({ taskQueue })(input);
}

/** Takes turns until the workflow ends. Between any two of them it can park, or continue as new. */
export function drive<State extends Control>(state: State, machine: Machine<State>): Promise<Status> {
  const progress = (): Progress => machine.progress(state);
  listen(state, progress);
  CancellationScope.current().cancelRequested.catch(
    () => (state.stopping ??= 'Stopped: the workflow was cancelled.'),
  );

  return CancellationScope.nonCancellable(async () => {
    if (state.fromOutside) return moveToWorkQueue(state);
    void Promise.all([
      publishEvents(state, () => report(state, progress(), machine.snapshot(state))),
      directChildren(state),
      informParent(state),
      machine.beside?.(state),
    ]);
    // A condition is checked whenever anything has happened, so this one keeps the details current.
    void condition(() => (setCurrentDetails(currentDetails(statusOf(state, progress()))), false));

    while (!isOver(state)) {
      await nextTurn(state, machine);
      await condition(() => isFlushed(state) && (!state.ended || parentKnowsAll(state)));
      if ((!state.ended || isFollowing(state)) && historyIsLong(state)) await continueAsNewWith(state);
    }
    const status = statusOf(state, progress());
    if (status.state === 'failed')
      throw ApplicationFailure.nonRetryable(status.result, 'SessionFailed', status);
    return status;
  });
}

/** The next run's input says which version it is of, and on a cluster only workers of that version get its tasks. */
async function moveToWorkQueue(state: Control): Promise<never> {
  const taskQueue = await proxyLocalActivities<Activities>({ startToCloseTimeout: '5s' }).workQueue();
  delete state.fromOutside;
  return continueAsNewWith(state, taskQueue);
}

async function nextTurn<State extends Control>(state: State, machine: Machine<State>): Promise<void> {
  if (state.ending) return afterWork(state, machine);
  takePullOrder(state);
  // New settings may be the very cure for what holds the work up.
  const hasNewSettings = state.orders.configure !== undefined;
  if (state.blocker && !hasNewSettings) return unblock(state);
  const child = unconfirmedChild(state);
  if (child && state.stopping === undefined) return parkIfFails(state, reconnect(state, child));
  if (state.backoff && !hasNewSettings) return backOff(state);
  const mayGoOn = (): boolean => hasNewSettings || !isPaused(state) || machine.goesOnWhilePaused(state);
  if (!mayGoOn() && !isInterrupted(state)) return wait(state, mayGoOn);
  await parkIfFails(state, machine.turn(state));
  // If an earlier run left work unfinished, this turn has taken it up or made it needless.
  delete state.doing;
}

/** The forge gets the work before the session counts as done, and is watched after that. */
async function afterWork<State extends Control>(state: State, machine: Machine<State>): Promise<void> {
  const { following, ending, ended } = state;
  const isOnForge = ending?.state === 'done' && following?.stage === (ended ? 'watching' : 'due');
  if (!isOnForge && !ended) return shutDown(state, machine);
  // Such words came with the answer to a request, since a message itself is refused.
  if (hasPieces(state) && state.orders.messages.splice(0).length > 0)
    note(state, 'No agent got that message, since the work is in pieces. Write to one of them.', 'warning');
  if (hasOrders(state)) return reopen(state);
  if (!isOnForge) return;
  const child = unconfirmedChild(state);
  if (child && state.stopping === undefined) return reconnect(state, child);
  await follow(state, following, () => statusOf(state, machine.progress(state)));
}

function isOver(state: Control): boolean {
  return state.ended && isFlushed(state) && parentKnowsAll(state) && !hasOrders(state) && !isFollowing(state);
}

/** Something arrived as the session was ending, or while it followed its pull request. */
function reopen(state: Control): void {
  if (state.ended) emit(state, { type: 'started', task: state.profile.task });
  withdraw(state);
  expectUpdate(state);
  state.ended = false;
  state.lastEnding = state.ending;
  delete state.ending;
}

async function shutDown<State extends Control>(state: State, machine: Machine<State>): Promise<void> {
  withdraw(state);
  const keepsPieces = state.ending?.state === 'done' && hasPieces(state);
  if (!state.ending || (!keepsPieces && !(await stopChildren(state)))) return;
  if (state.ending.state !== 'done') {
    dropOrders(state, `the session has ${state.ending.state}`);
    takePullOrder(state);
    delete state.orders.intake;
  }
  if (state.ending.state === 'stopped' && state.following?.pull && isFollowing(state))
    endFollowing(state, state.following);
  await attempt(machine.close(state));
  delete state.doing;
  state.ended = true;
  // A stop that came as the session was finishing by itself still holds for whatever wakes it.
  if (state.ending.state !== 'done') delete state.stopping;
  state.starved = false;
  delete state.paused;
  logEnding(state, state.ending);
}

function logEnding(control: Control, { state, result }: Ending): void {
  const { following, lastDone, spending } = control;
  const done = state === 'done' ? { result, tokens: spending.own.tokens } : undefined;
  const isRepeat = following && done && done.result === lastDone?.result && done.tokens === lastDone.tokens;
  control.lastDone = done;
  emit(control, { type: 'ended', state, result, isRepeat: isRepeat || undefined });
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
    renewKeys(state);
  }
  delete state.blocker;
}

async function backOff(state: Control): Promise<void> {
  await wait(state, () => !state.backoff, state.backoff);
  if (isInterrupted(state) || Date.now() >= (state.backoff?.until ?? 0)) delete state.backoff;
}

/** Turns an activity's failure into a `fault` request. */
export async function parkIfFails(state: Control, work: Promise<void>): Promise<void> {
  const failure = await attempt(work);
  if (failure instanceof ActivityFailure) parkOnFailure(state, failure);
}

function parkOnFailure(state: Control, failure: ActivityFailure): void {
  const { message } = causeOf(failure);
  if (state.stopping !== undefined) return end(state, 'stopped', state.stopping);
  dropOrders(state, message);
  state.blocker = {
    kind: 'fault',
    summary: message,
    detail: `${message}\n\nBelay tried \`${failure.activityType}\` several times. Fix the cause, then try again; nothing that was finished is repeated.`,
  };
}

function dropOrders(state: Control, reason: string): void {
  for (const order of PENDING_ORDERS) closeOrder(state, order, refused(reason));
  delete state.orders.interrupt;
}
