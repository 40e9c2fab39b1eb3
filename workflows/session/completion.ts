import type { Reply } from '../protocol/activities.ts';
import { formatPlan, itemsLeft } from '../protocol/effects.ts';
import type { Profile } from '../protocol/session.ts';
import { withdraw } from '../requests/requests.ts';
import { perform } from '../scheduling/perform.ts';
import { end, hasOrders, isInterruptedIdle, note } from '../state/control.ts';
import { audit, dismissAuditor, guard, review } from './findings.ts';
import {
  BEGIN,
  failCheck,
  files,
  recordStep,
  tellModel,
  type Check,
  type Phase,
  type PhaseOf,
  type Recheck,
  type Session,
  type Verdict,
} from './state.ts';
import { newWatch } from './steering.ts';

const STOP_HOOK = 'a Stop hook';

type Checking = PhaseOf<'check'>;

/** The model says that it has finished. Only the checks can make that so. */
export function startChecks(
  state: Session,
  { text, stored, givesUp }: Extract<Reply, { kind: 'answer' }>,
): Phase {
  const { profile, at, watch } = state;
  if (givesUp && profile.kind !== 'subagent') return giveUp(state, text);
  state.earlierAnswer = { stored, checkpoint: at.checkpoint };
  if (itemsLeft(at.plan).length > 0 && !watch.planPressed) {
    watch.planPressed = true;
    tellModel(
      state,
      `Your plan has open items. Finish them, or update the plan and say why.\n\n${formatPlan(at.plan)}`,
    );
    recordStep(state, text);
    return BEGIN;
  }
  recordStep(state, text);
  return { kind: 'check', checks: checksOf(profile), answer: { text, stored }, verifyTries: 0 };
}

/** The model is called only if a check now fails. */
export async function checkAgain(state: Session, { text, stored, accepted }: Recheck): Promise<Phase> {
  stored ??= (await perform(state, 'storeAnswer', 'take up the result again', { text })).stored;
  delete state.recheck;
  state.at.additions = state.at.additions.filter(({ kind }) => kind !== 'finished');
  // The hooks have passed this answer, and may do more than judge it.
  const checks = checksOf(state.profile).filter((check) => check !== 'hooks' || !accepted);
  return { kind: 'check', checks, answer: { text, stored }, verifyTries: 0, accepted };
}

function checksOf({ kind, stopHooks, verify }: Profile): Check[] {
  const isDelivered = kind !== 'subagent';
  const wanted: Record<Check, unknown> = {
    hooks: stopHooks && isDelivered,
    inspect: isDelivered,
    verify,
    guard: isDelivered,
    audit: isDelivered,
    review: isDelivered,
    commit: kind === 'root',
  };
  return (Object.keys(wanted) as Check[]).filter((name) => wanted[name]);
}

/** An honest way out, which is never `done`. A person decides what follows. */
function giveUp(state: Session, text: string): Phase {
  recordStep(state, text);
  if (state.profile.kind === 'unit') end(state, 'failed', text);
  else {
    state.blocker = {
      kind: 'stuck',
      summary: 'The agent says that the task cannot be done',
      detail: text,
      reason: 'If you try again, the agent gets your message as advice.',
    };
  }
  return BEGIN;
}

export async function check(state: Session, phase: Checking): Promise<Phase> {
  const [next] = phase.checks;
  if (!next && !phase.isOutdated) return finish(state, phase);
  const verdict =
    !next || phase.isOutdated || isInterruptedIdle(state)
      ? await dismissAuditor(state, phase)
      : await { hooks, inspect, verify, guard, audit, review, commit }[next](state, phase);
  if (verdict === 'passed') phase.checks.shift();
  if (verdict !== 'back to the model') return phase;
  withdraw(state);
  recordStep(state, phase.answer.text);
  return BEGIN;
}

function finish(state: Session, { answer }: Checking): Phase {
  state.at.additions.push({ kind: 'finished' });
  recordStep(state, answer.text);
  state.watch = newWatch(state.at.step);
  delete state.earlierAnswer;
  if (hasOrders(state)) state.lastEnding = { state: 'done', result: answer.text };
  else end(state, 'done', answer.text, { stored: answer.stored, files: files(state) });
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
  return failCheck(state, STOP_HOOK, outcome.fingerprint);
}

/** Takes the checkpoint that the other checks judge, and that is committed if they pass. */
async function inspect(state: Session): Promise<Verdict> {
  const { checkpoint, restored, conflicts } = await perform(state, 'inspect', 'inspect the changes', {
    ...files(state),
    conflicts: state.at.conflicts ?? [],
    takenIn: state.at.takenIn,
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
  const gist = conflicts.length > 0 ? 'conflict markers are left' : 'protected paths were changed';
  return failCheck(state, 'the inspection of its files', [...restored, ...conflicts].join(), gist);
}

async function verify(state: Session, phase: Checking): Promise<Verdict> {
  const { verify: command, verifyRetries } = state.profile;
  const input = { ...files(state), grants: state.grants, baseline: false };
  const outcome = await perform(state, 'verify', `verify: ${command}`, input);
  if (outcome.kind !== 'failed') {
    if (outcome.kind === 'halted') return 'again';
    phase.verified = { tests: outcome.tests, flaky: outcome.flaky };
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
  return failCheck(state, `\`${command}\``, outcome.fingerprint, outcome.gist);
}

async function commit(state: Session, { answer, accepted }: Checking): Promise<Verdict> {
  const { at, proven } = state;
  const isMerge = at.parents && accepted === at.checkpoint;
  const input = { ...files(state), head: at.head, parents: at.parents, answer: answer.stored, isMerge };
  const outcome = await perform(state, 'commit', `commit to ${state.profile.branch}`, input);
  delete at.parents;
  state.notice = outcome.notice;
  at.checkpoint = outcome.checkpoint ?? at.checkpoint;
  if (proven) {
    const proof = { ...proven.proof, commit: outcome.commit ?? at.checkpoint };
    state.proven = { checkpoint: at.checkpoint, proof };
  }
  return 'passed';
}
