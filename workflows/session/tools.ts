import { ActivityFailure } from '@temporalio/workflow';
import { stopChildren } from '../children/children.ts';
import { SIDE_BY_SIDE } from '../protocol/activities.ts';
import { ask, withdraw } from '../requests/requests.ts';
import { attempt, atWorkspace, haltable, type Output } from '../scheduling/perform.ts';
import { showing } from '../scheduling/waiting.ts';
import { isInterrupted, isInterruptedIdle, type Answer } from '../state/control.ts';
import { keyOf } from '../state/keys.ts';
import { abandonEffect, applyEffect, type CallResult } from './effects.ts';
import { files, unsavedSteps, type Call, type Phase, type PhaseOf, type Session } from './state.ts';

type Tools = PhaseOf<'tools'>;

/** Runs the next group of calls, or resolves the first of them that waits for an approval or an effect. */
export async function useTools(state: Session, phase: Tools): Promise<Phase> {
  const group = nextGroup(phase.calls);
  const ready = group.filter((call) => !call.pending);
  if (ready.length > 0 && !isInterruptedIdle(state)) await run(state, phase, ready);
  else if (isInterrupted(state)) await abandon(state, phase);
  else await resolvePending(state, phase, group);
  const { calls, ...step } = phase;
  return calls.length > 0 ? phase : { ...step, kind: 'checkpoint' };
}

/** Neighbouring read-only calls go together; any other goes alone. */
export function nextGroup<T extends { readOnly: boolean }>(calls: T[]): T[] {
  const firstWriter = calls.findIndex((call) => !call.readOnly);
  return calls.slice(0, Math.min(firstWriter === -1 ? calls.length : firstWriter || 1, SIDE_BY_SIDE));
}

async function run(state: Session, phase: Tools, calls: Call[]): Promise<void> {
  const { ref, grants, at } = state;
  const shared = { step: at.step, mode: at.mode, grants, ...files(state), head: at.head ?? '', session: ref };
  const isLast = phase.calls.length === 1;
  const running = Promise.all(
    calls.map(({ key, index, summary, preview, readOnly, approved, isMade }) => {
      const input = {
        preview,
        readOnly,
        call: index,
        approved: approved?.shown,
        ...shared,
        unsavedSteps: unsavedSteps(state),
        key,
        checkpointKey: isLast && (phase.wrote || !readOnly) ? keyOf(state, 'checkpoint') : undefined,
      };
      return attempt(atWorkspace(state, 'runTool', summary, input, isMade && !approved));
    }),
  );
  const keys = calls.map(({ key }) => key);
  const outcomes = await showing(state, { what: calls[0]?.summary ?? '' }, haltable(state, keys, running));

  let longestMs = 0;
  for (const [position, call] of calls.entries()) {
    const outcome = outcomes[position];
    if (!outcome || outcome instanceof ActivityFailure) continue;
    longestMs = Math.max(longestMs, outcome.awakeMs);
    takeOutcome(state, phase, call, outcome);
  }
  state.activeMs += longestMs;
  const failure = outcomes.find((outcome) => outcome instanceof ActivityFailure);
  if (failure) throw failure;
}

function takeOutcome(state: Session, phase: Tools, call: Call, outcome: Output<'runTool'>): void {
  if (outcome.kind === 'ask') {
    call.pending = { kind: 'approval', request: outcome.request, shown: outcome.shown };
    return;
  }
  const { stored, effect, fingerprint, isError } = outcome;
  phase.wrote ||= !call.readOnly;
  phase.isCheckpointed = outcome.isCheckpointed;
  phase.trace.failed &&= isError;
  if (fingerprint) phase.trace.fingerprints.push(fingerprint);
  else phase.trace.waited = true;
  if (effect) call.pending = { kind: 'effect', effect, stored, since: Date.now() };
  else finish(state, phase, call, { stored });
}

async function resolvePending(state: Session, phase: Tools, group: Call[]): Promise<void> {
  const [call] = group;
  if (call?.pending?.kind === 'approval') {
    const { request, shown } = call.pending;
    const answer = await ask(state, `${call.key} ${shown}`, request);
    if (answer?.decision === 'deny') {
      phase.trace.fingerprints.push(`denied ${shown}`);
      finish(state, phase, call, denial(answer));
    } else if (answer) {
      call.approved = { shown, message: answer.message };
      delete call.pending;
    }
  } else if (call?.pending) {
    const result = await applyEffect(state, call.key, call.pending, group);
    if (result) finish(state, phase, call, result);
  }
}

/** Every call still gets a result, as the API demands. */
async function abandon(state: Session, phase: Tools): Promise<void> {
  withdraw(state);
  if (!(await stopChildren(state))) return;
  for (const call of phase.calls) {
    const notRun = { text: 'Not run: the user interrupted this step.', isError: true };
    finish(state, phase, call, call.pending?.kind === 'effect' ? abandonEffect(state, call.pending) : notRun);
  }
}

function finish(state: Session, phase: Tools, call: Call, result: CallResult): void {
  const instruction = result.instruction ?? call.approved?.message;
  state.at.additions.push({ kind: 'result', call: call.index, ...result, instruction });
  phase.calls = phase.calls.filter((other) => other !== call);
}

function denial({ message, expired }: Answer): CallResult {
  const text = expired
    ? 'Not run: nobody approved this call in time. Find a way that needs no approval, or say what you need.'
    : 'Not run: the user denied this call. Do not try to get the same effect another way.';
  return { text, isError: true, instruction: message };
}
