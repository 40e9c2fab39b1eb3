import { openProfile } from '../driver/opening.ts';
import { pause } from '../driver/signals.ts';
import { describeCounts } from '../protocol/proof.ts';
import { perform } from '../scheduling/perform.ts';
import { end, isInterrupted } from '../state/control.ts';
import { takeMessages } from './boundary.ts';
import { startMemory } from './memory.ts';
import { BEGIN, files, recordStep, tellModel, type Phase, type PhaseOf, type Session } from './state.ts';

export async function open(state: Session, phase: PhaseOf<'open'>): Promise<Phase> {
  if (!(await openProfile(state, 'session', phase.input))) return phase;
  state.at.mode = state.profile.mode;
  return { kind: 'prepare', stage: 'workspace' };
}

export async function prepare(state: Session, phase: PhaseOf<'prepare'>): Promise<Phase> {
  const { stage } = phase;
  const result = await { workspace, setup, baseline }[stage](state);
  if (result === 'failed') return { kind: 'prepare', stage: 'workspace' };
  // It made way for new settings, which the next turn takes in.
  if (result === 'halted' && !isInterrupted(state)) return phase;

  if (phase.thenPause && state.orders.messages.length === 0) pause(state, 'until-message');
  const { profile, at } = state;
  const isNew = at.head === undefined && at.step === 0;
  if (!isInterrupted(state) && profile.kind !== 'subagent') {
    if (stage === 'workspace' && profile.setup) return { kind: 'prepare', stage: 'setup' };
    if (stage !== 'baseline' && profile.verify && profile.kind === 'root' && isNew) {
      return { kind: 'prepare', stage: 'baseline' };
    }
  }
  if (isNew) recordStep(state, 'the start');
  return BEGIN;
}

/** Keeps what a later `belay send` will need, and ends the session's jobs. */
export async function close(state: Session): Promise<void> {
  if (state.ending?.state !== 'done') {
    takeMessages(state);
    if (state.phase.kind !== 'open' && state.phase.kind !== 'prepare') state.phase = BEGIN;
    if (state.at.head !== undefined || state.at.additions.length > 0)
      recordStep(state, state.ending?.result ?? '');
  }
  if (state.ref.spec && !state.vacancy)
    await Promise.all([startMemory(state), perform(state, 'release', 'end the jobs', {})]);
}

type Result = 'passed' | 'failed' | 'halted';

async function workspace(state: Session): Promise<Result> {
  const from = state.at.checkpoint ? files(state) : undefined;
  const outcome = await perform(state, 'prepare', 'prepare the workspace', { from });
  if (outcome.kind === 'declined') return fail(state, outcome.reason);
  state.at.base = outcome.base;
  state.at.checkpoint = outcome.checkpoint;
  return 'passed';
}

async function setup(state: Session): Promise<Result> {
  const command = state.profile.setup;
  const outcome = command ? await perform(state, 'setup', `setup: ${command}`, files(state)) : undefined;
  if (outcome?.kind === 'halted') return 'halted';
  delete state.needsSetup;
  if (outcome?.kind !== 'failed') return 'passed';
  return fail(state, `The setup command \`${command}\` ${outcome.how}.\n\n${outcome.preview}`);
}

/** Finds a verify command that cannot work before any money is spent, and shows the model what is red. */
async function baseline(state: Session): Promise<Result> {
  const command = state.profile.verify ?? '';
  const input = { ...files(state), grants: state.grants, baseline: true };
  const outcome = await perform(state, 'verify', `verify, before any work: ${command}`, input);
  const counts = outcome.tests ? ` Tests: ${describeCounts(outcome.tests.after)}.` : '';
  if (outcome.kind === 'passed') tellModel(state, `Before any work, \`${command}\` passes.${counts}`);
  if (outcome.kind !== 'failed') return outcome.kind;
  if (!outcome.couldNotStart) {
    tellModel(state, `Before any work, \`${command}\` ${outcome.how}:`, outcome.stored);
    return 'passed';
  }
  const advice = `Correct the command with \`belay set ${state.ref.id} --verify COMMAND\`, or install what it needs with --setup. No money was spent.`;
  return fail(
    state,
    `The verify command \`${command}\` could not start: it ${outcome.how}.\n\n${outcome.preview}\n\n${advice}`,
  );
}

function fail(state: Session, reason: string): Result {
  end(state, 'failed', reason);
  return 'failed';
}
