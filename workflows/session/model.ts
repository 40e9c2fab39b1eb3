import { ActivityFailure } from '@temporalio/workflow';
import { DAMAGED_TRANSCRIPT, type CallSummary, type Spending } from '../protocol/activities.ts';
import { TEXT_LIMITS } from '../protocol/status.ts';
import { oneLine } from '../protocol/text.ts';
import { delivered, report } from '../reports/outbox.ts';
import { recordSpending } from '../requests/budget.ts';
import { attempt, causeOf, perform } from '../scheduling/perform.ts';
import { isInterruptedIdle } from '../state/control.ts';
import { keyOf } from '../state/keys.ts';
import { startChecks } from './completion.ts';
import { applyRemedy, recoverFromNoAnswer } from './remedies.ts';
import {
  BEGIN,
  conversation,
  nextStep,
  progress,
  recordStep,
  snapshot,
  type Phase,
  type PhaseOf,
  type Session,
} from './state.ts';

export async function callModel(state: Session, { restart = false }: PhaseOf<'model'>): Promise<Phase> {
  if (isInterruptedIdle(state)) return BEGIN;
  const step = state.at.step + 1;
  const saved = snapshot(state);
  const sent = report(state, progress(state), saved && { ...saved, additions: undefined });
  const input = {
    step,
    ...conversation(state),
    restart,
    report: sent,
    earlier: state.earlierAnswer,
  };
  const outcome = await attempt(perform(state, 'callModel', `model: step ${step}`, input));
  if (outcome instanceof ActivityFailure) return offerSalvage(state, outcome);

  if (outcome.reported) delivered(state, sent);
  advance(state, outcome);
  state.context = outcome.context;
  switch (outcome.kind) {
    case 'calls':
    case 'answer':
      nextStep(state);
      state.breakers = {};
      return outcome.kind === 'calls' ? startTools(state, outcome.calls) : startChecks(state, outcome);
    case 'flawed': {
      nextStep(state);
      const next = applyRemedy(state, outcome.flaw, outcome.reason);
      recordStep(state, `a reply that could not be used (${outcome.flaw})`);
      return next;
    }
    case 'full':
      return applyRemedy(state, 'full');
    default:
      return recoverFromNoAnswer(state, outcome);
  }
}

export async function compact(state: Session, { needed }: PhaseOf<'compact'>): Promise<Phase> {
  if (isInterruptedIdle(state)) return BEGIN;
  const input = { ...conversation(state), needed };
  const outcome = await attempt(perform(state, 'compact', 'compact the conversation', input));
  if (outcome instanceof ActivityFailure) return offerSalvage(state, outcome);

  advance(state, outcome);
  if (outcome.kind === 'compacted') return BEGIN;
  if (outcome.kind === 'no-gain') return applyRemedy(state, 'no-gain', outcome.reason);
  // The conversation is no shorter than it was, so the compaction is still owed.
  state.orders.compact = true;
  return recoverFromNoAnswer(state, outcome);
}

/** The additions are in the transcript now, whatever became of the call. */
function advance(state: Session, { head, spending }: { head: string; spending: Spending }): void {
  state.at.head = head;
  state.at.additions = [];
  recordSpending(state, spending);
}

function startTools(state: Session, calls: CallSummary[]): Phase {
  const summary = oneLine(calls.map((call) => call.summary).join(', '), TEXT_LIMITS.summary);
  return {
    kind: 'tools',
    calls: calls.map((call, index) => ({ ...call, index, key: keyOf(state, 'call', index) })),
    trace: {
      step: state.at.step,
      summary,
      fingerprints: [],
      waited: false,
      failed: true,
      changedFiles: false,
    },
    wrote: false,
  };
}

/** Going on without part of the conversation is a loss, so a person decides. */
function offerSalvage(state: Session, failure: ActivityFailure): Phase {
  const { type, message } = causeOf(failure);
  if (type !== DAMAGED_TRANSCRIPT) throw failure;
  state.blocker = {
    kind: 'fault',
    summary: 'Part of the conversation is damaged in the store',
    detail: `${message}\n\nRestore that file if you have a backup. Trying again goes on with the task, the plan, the files and as much of the conversation as can be read.`,
  };
  return { kind: 'model', restart: true };
}
