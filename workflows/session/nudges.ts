import { reached } from '../protocol/budget.ts';
import { formatPlan, isOpen } from '../protocol/effects.ts';
import { allowance, describe, recordSpending, used } from '../requests/budget.ts';
import { perform } from '../scheduling/perform.ts';
import { end, note } from '../state/control.ts';
import { files, tellModel, type Session } from './state.ts';
import { findTrouble, newWatch, type Trouble } from './steering.ts';

// Acts on the steering rules, and reminds the model of its plan and its budget.

const PLAN_STALE_AFTER = 20;
const JUDGE_EVERY = 25;
const NEARLY_SPENT = 0.85;

export function nudgeOrPark(state: Session): 'stuck' | 'going' {
  const trouble = findTrouble(state.watch);
  if (!trouble) return 'going';
  const { nudged } = state.watch;
  const alreadyTold = (nudged[trouble.rule] ?? -1) >= trouble.since;
  if (trouble.level === 'nudge' && alreadyTold) return 'going';

  tellModel(
    state,
    `You seem to be stuck: Belay sees ${trouble.description}. More of the same will not help. Step back: say what you now know, question the assumption that you have been working on, and plan a different approach.`,
  );
  if (trouble.level === 'stuck') {
    park(state, trouble);
    return 'stuck';
  }
  nudged[trouble.rule] = state.at.step;
  note(state, `Nudged the agent to step back, after ${trouble.description}.`, 'warning');
  return 'going';
}

/** With `--judge`, asks the small model now and then whether the work still serves the task. */
export async function checkForDrift(state: Session): Promise<'checked' | 'not due'> {
  const { at, watch, profile } = state;
  if (!profile.judge || at.head === undefined || at.step - watch.judgedAt < JUDGE_EVERY) return 'not due';
  const outcome = await perform(state, 'judge', 'judge: still on the task?', {
    ...files(state),
    head: at.head,
    allowance: allowance(state),
  });
  recordSpending(state, outcome.spending);
  // This is only advice, so a judge that gave none is not asked again until the next time.
  if (outcome.kind === 'verdict') {
    watch.doubts = outcome.passed
      ? []
      : [...watch.doubts, { step: watch.judgedAt + 1, reason: outcome.reason }];
  }
  watch.judgedAt = at.step;
  return 'checked';
}

export function remind(state: Session): void {
  const { at, watch, budget } = state;
  if (at.plan.some(isOpen) && at.step - watch.planToldAt >= PLAN_STALE_AFTER) {
    watch.planToldAt = at.step;
    tellModel(
      state,
      `Your plan has not changed for a while. Update it if it no longer holds.\n\n${formatPlan(at.plan)}`,
    );
  }
  const nearlySpent = reached(budget, used(state), NEARLY_SPENT);
  if (nearlySpent.length > 0 && watch.budgetWarned !== JSON.stringify(budget)) {
    watch.budgetWarned = JSON.stringify(budget);
    tellModel(
      state,
      `The budget is nearly spent: ${describe(state, nearlySpent)}. Do what matters most first, and keep the files in a working state.`,
    );
  }
}

function park(state: Session, { description, since }: Trouble): void {
  state.watch = newWatch(state.at.step);
  // A campaign gathers its stuck units into one request.
  if (state.profile.kind === 'unit') return end(state, 'failed', `It was stuck on ${description}.`);
  const lastGood = since - 1;
  const rewind = `To go back there: belay rewind ${state.ref.id} ${lastGood} --message "…"`;
  state.blocker = {
    kind: 'stuck',
    summary: `The agent is stuck: ${description}`,
    detail: `Since step ${since} Belay has seen ${description}. The last good checkpoint is step ${lastGood}.\n\nIf you try again, the agent gets your message as advice.`,
    tip: state.parent ? undefined : rewind,
  };
}
