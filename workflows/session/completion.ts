import { formatPlan, isOpen } from '../protocol/effects.ts';
import { allowance, awaitRoom, hasRoom, recordSpending } from '../requests/budget.ts';
import { ask, withdraw } from '../requests/requests.ts';
import { perform } from '../scheduling/perform.ts';
import { end, hasOrders, isInterruptedIdle, note } from '../state/control.ts';
import { recoverFromNoAnswer } from './remedies.ts';
import {
  BEGIN,
  files,
  recordStep,
  tellModel,
  type Check,
  type Phase,
  type PhaseOf,
  type Session,
} from './state.ts';
import { newWatch } from './steering.ts';

const STOP_HOOK = 'a Stop hook';

type Checking = PhaseOf<'check'>;

/** `again` keeps the check at the front of the list. */
type Verdict = 'passed' | 'again' | 'back to the model';

/** The model says that it has finished. Only the checks can make that so. */
export function startChecks(state: Session, { text, stored }: Checking['answer']): Phase {
  const { profile, at, watch } = state;
  if (at.plan.some(isOpen) && !watch.planPressed) {
    watch.planPressed = true;
    tellModel(
      state,
      `Your plan has open items. Finish them, or update the plan and say why.\n\n${formatPlan(at.plan)}`,
    );
    recordStep(state, text);
    return BEGIN;
  }
  const wanted: Record<Check, unknown> = {
    hooks: profile.stopHooks && profile.kind !== 'subagent',
    inspect: profile.kind !== 'subagent',
    verify: profile.verify,
    judge: profile.judge,
    review: profile.review,
    commit: profile.kind === 'root',
  };
  const checks = (Object.keys(wanted) as Check[]).filter((name) => wanted[name]);
  recordStep(state, text);
  return { kind: 'check', checks, answer: { text, stored }, verifyTries: 0 };
}

export async function check(state: Session, phase: Checking): Promise<Phase> {
  const [next] = phase.checks;
  if (!next) {
    state.at.additions.push({ kind: 'finished' });
    recordStep(state, phase.answer.text);
    state.watch = newWatch(state.at.step);
    if (hasOrders(state)) state.lastEnding = { state: 'done', result: phase.answer.text };
    else end(state, 'done', phase.answer.text, { stored: phase.answer.stored, files: files(state) });
    return BEGIN;
  }
  const verdict = isInterruptedIdle(state)
    ? 'back to the model'
    : await { hooks, inspect, verify, judge, review, commit }[next](state, phase);
  if (verdict === 'passed') phase.checks.shift();
  if (verdict !== 'back to the model') return phase;
  withdraw(state);
  recordStep(state, phase.answer.text);
  return BEGIN;
}

/** First, so that what a hook changes is judged by the other checks, and committed. */
async function hooks(state: Session, { answer }: Checking): Promise<Verdict> {
  const outcome = await perform(state, 'stopHooks', 'run the Stop hooks', {
    ...files(state),
    answer: answer.stored,
    mode: state.at.mode,
    grants: state.grants,
    blockedBefore: state.watch.failedChecks.some(({ check }) => check === STOP_HOOK),
  });
  if (outcome.kind !== 'blocked') return outcome.kind === 'passed' ? 'passed' : 'again';
  tellModel(state, `The task is not finished. ${outcome.reason}`, outcome.stored);
  return failed(state, STOP_HOOK, outcome.fingerprint);
}

/** Takes the checkpoint that the other checks judge, and that is committed if they pass. */
async function inspect(state: Session): Promise<Verdict> {
  const { checkpoint, restored, conflicts } = await perform(state, 'inspect', 'inspect the changes', {
    ...files(state),
    conflicts: state.at.conflicts ?? [],
  });
  state.at = { ...state.at, checkpoint, conflicts };
  if (restored.length > 0) {
    const text = `These paths are protected, so Belay has undone the changes to them: ${restored.join(', ')}`;
    note(state, text, 'warning');
    tellModel(state, text);
  }
  if (conflicts.length > 0)
    tellModel(state, `These files still hold conflict markers: ${conflicts.join(', ')}`);
  // With a verify command, the model hears of undone changes together with the failure, if one follows.
  if (conflicts.length === 0 && (restored.length === 0 || state.profile.verify)) return 'passed';
  return failed(state, 'the inspection', [...restored, ...conflicts].join());
}

async function verify(state: Session, phase: Checking): Promise<Verdict> {
  const { verify: command, verifyRetries } = state.profile;
  const input = { ...files(state), grants: state.grants, baseline: false };
  const outcome = await perform(state, 'verify', `verify: ${command}`, input);
  if (outcome.kind !== 'failed') {
    if (outcome.kind === 'halted') return 'again';
    if (phase.verifyTries > 0)
      note(state, `\`${command}\` is flaky: it failed, then passed on the same files.`, 'warning');
    return 'passed';
  }
  if (phase.verifyTries++ < verifyRetries) return 'again';
  tellModel(
    state,
    `The task is not finished: \`${command}\` ${outcome.how}. Fix the cause, not the check.`,
    outcome.stored,
  );
  return failed(state, `\`${command}\``, outcome.fingerprint);
}

async function judge(state: Session): Promise<Verdict> {
  if (!hasRoom(state) || state.asked) {
    await awaitRoom(state);
    return 'again';
  }
  const outcome = await perform(state, 'judge', 'judge: is it finished?', {
    ...files(state),
    head: state.at.head ?? '',
    allowance: allowance(state),
    question: 'finished',
  });
  recordSpending(state, outcome.spending);
  if (outcome.kind !== 'verdict') {
    recoverFromNoAnswer(state, outcome);
    return 'again';
  }
  if (outcome.passed) return 'passed';
  tellModel(
    state,
    `A reviewer has read the task and your diff, and sends the work back:\n\n${outcome.reason}`,
  );
  return failed(state, 'the judge', state.at.checkpoint);
}

async function review(state: Session, phase: Checking): Promise<Verdict> {
  if (!phase.review) {
    const { summary, detail, whole } = await perform(
      state,
      'describeChanges',
      'diff for the review',
      files(state),
    );
    phase.review = { kind: 'review', summary, detail, whole };
  }
  const answer = await ask(state, `review ${state.at.step}`, phase.review, () => !!state.orders.sync);
  if (!answer) return state.orders.sync ? 'back to the model' : 'again';
  if (answer.decision === 'allow') return 'passed';
  tellModel(state, 'The user has reviewed the work and does not accept it yet.');
  if (answer.message) state.orders.messages.push(answer.message);
  return 'back to the model';
}

async function commit(state: Session, { answer }: Checking): Promise<Verdict> {
  const input = { ...files(state), head: state.at.head ?? '', answer: answer.stored };
  state.notice = (await perform(state, 'commit', `commit to ${state.profile.branch}`, input)).notice;
  return 'passed';
}

function failed(state: Session, check: string, fingerprint: string): Verdict {
  state.watch.failedChecks.push({ step: state.at.step, check, fingerprint });
  return 'back to the model';
}
