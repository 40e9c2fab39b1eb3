import { awaitRoom, hasRoom, isAskingForRoom } from '../requests/budget.ts';
import { withdraw } from '../requests/requests.ts';
import { perform } from '../scheduling/perform.ts';
import { end, isInterrupted, isPaused } from '../state/control.ts';
import { checkAgain } from './completion.ts';
import { stopIfOutdated } from './configure.ts';
import { checkForDrift, nudgeOrPark, remind } from './nudges.ts';
import { BEGIN, files, recordStep, tellModel, type Phase, type PhaseOf, type Session } from './state.ts';
import { newWatch, TRACES_KEPT } from './steering.ts';
import { endFallbackIfDue } from './switching.ts';
import { rewind, sync, takeIn } from './time-travel.ts';

/** The stop rules, in their order of rank: a person's stop, then the budget, then no progress. */
export async function beginStep(state: Session): Promise<Phase> {
  const { orders } = state;
  stopIfOutdated(state);
  if (isInterrupted(state)) withdraw(state);
  delete orders.interrupt;

  if (state.stopping !== undefined) end(state, 'stopped', state.stopping);
  else if (orders.rewind) await rewind(state, orders.rewind);
  else if (orders.intake && (orders.sync || !isPaused(state))) await takeIn(state, orders.intake);
  else if (orders.sync) await sync(state, orders.sync);
  else if (isPaused(state)) return BEGIN;
  else if (state.needsSetup) return { kind: 'prepare', stage: 'setup' };
  else if (state.recheck && orders.messages.length === 0) return checkAgain(state, state.recheck);
  else if (!hasRoom(state) || isAskingForRoom(state)) await awaitRoom(state);
  else {
    takeMessages(state);
    if (nudgeOrPark(state) === 'stuck' || (await checkForDrift(state)) === 'checked') return BEGIN;
    remind(state);
    endFallbackIfDue(state);
    state.starved = false;
    delete state.lastEnding;
    delete state.recheck;
    const compact = orders.compact && state.at.head !== undefined;
    delete orders.compact;
    return compact ? { kind: 'compact', needed: false } : { kind: 'model' };
  }
  return BEGIN;
}

export async function endStep(state: Session, phase: PhaseOf<'checkpoint'>): Promise<Phase> {
  const { trace, wrote, isCheckpointed: isDone } = phase;
  const { at, watch } = state;
  if (wrote) {
    const [summary, input] = [`checkpoint: step ${at.step}`, { ...files(state), step: at.step }];
    const { checkpoint, notes } = await perform(state, 'checkpoint', summary, input, { isDone });
    trace.changedFiles = checkpoint !== at.checkpoint;
    at.checkpoint = checkpoint;
    for (const text of notes) tellModel(state, text);
  }
  watch.traces = [...watch.traces.slice(-TRACES_KEPT), trace];
  recordStep(state, trace.summary);
  return BEGIN;
}

/** A message may change the task, so the steering rules start counting afresh. */
export function takeMessages(state: Session): void {
  const messages = state.orders.messages.splice(0);
  for (const text of messages) state.at.additions.push({ kind: 'message', text });
  const { attached, attachments = [] } = state.orders;
  for (const text of attachments) state.at.additions.push({ kind: 'note', text, isOutside: true });
  if (attached) tellModel(state, attached.text, attached.stored);
  delete state.orders.attached;
  delete state.orders.attachments;
  if (messages.length > 0) state.watch = newWatch(state.at.step);
}
