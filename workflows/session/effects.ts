import { startChildSession, superviseUntil } from '../children/children.ts';
import type { Effect } from '../protocol/effects.ts';
import { type Addition } from '../protocol/session.ts';
import { hasEnded } from '../protocol/status.ts';
import { grant } from '../requests/grants.ts';
import { ask } from '../requests/requests.ts';
import { showing, wait } from '../scheduling/waiting.ts';
import { emit } from '../state/control.ts';
import type { Call, Session } from './state.ts';
import { subagentLaunch } from './switching.ts';

// What tools ask of the workflow. Each function returns the call's result, or nothing if it must be called again.

export type CallResult = Omit<Extract<Addition, { kind: 'result' }>, 'kind' | 'call'>;

type Pending = Extract<Call['pending'], { kind: 'effect' }>;
type EffectOf<Kind extends Effect['kind']> = Extract<Effect, { kind: Kind }>;
type Outcome = Promise<CallResult | undefined>;

export async function applyEffect(state: Session, key: string, pending: Pending, group: Call[]): Outcome {
  const { effect, stored } = pending;
  switch (effect.kind) {
    case 'plan':
      state.at.plan = effect.items;
      state.watch.planToldAt = state.at.step;
      state.watch.planPressed = false;
      emit(state, { type: 'plan', items: effect.items });
      return { stored };
    case 'conflicts':
      return expectConflicts(state, effect, stored);
    case 'question':
      return question(state, key, effect);
    case 'proposal':
      return proposal(state, key, effect);
    case 'hosts':
      return hosts(state, key, effect, stored);
    case 'sleep':
      return sleep(state, pending.since + effect.seconds * 1000);
    case 'delegate':
      return delegate(state, pending, group);
  }
}

/** The result of a call whose effect a person's interrupt has cut short. */
export function abandonEffect(state: Session, { effect, stored, child }: Pending): CallResult {
  if (child) delete state.children[child];
  if (effect.kind === 'conflicts') return expectConflicts(state, effect, stored);
  return effect.kind === 'hosts' ? { stored } : { text: 'The user interrupted this call.', isError: true };
}

function expectConflicts({ at }: Session, { paths }: EffectOf<'conflicts'>, stored: string): CallResult {
  at.conflicts = [...new Set([...(at.conflicts ?? []), ...paths])];
  return { stored };
}

async function question(state: Session, key: string, { question, options }: EffectOf<'question'>): Outcome {
  const answer = await ask(state, key, { kind: 'question', summary: question, detail: question, options });
  if (!answer) return undefined;
  if (answer.message) return { text: 'The user has answered.', instruction: answer.message };
  return {
    text:
      answer.decision === 'allow'
        ? 'The user says yes, go ahead.'
        : 'The user says no, or declines to answer.',
  };
}

async function proposal(state: Session, key: string, { plan, whole }: EffectOf<'proposal'>): Outcome {
  const answer = await ask(state, key, { kind: 'plan', summary: 'Approve the plan?', detail: plan, whole });
  if (!answer) return undefined;
  const instruction = answer.message;
  if (answer.decision === 'deny') return { text: 'The plan was not approved. Revise it.', instruction };
  state.at.mode = 'auto';
  return { text: 'The plan is approved. Carry it out.', instruction };
}

async function hosts(state: Session, key: string, effect: EffectOf<'hosts'>, stored: string): Outcome {
  const names = effect.hosts.join(', ');
  const answer = await ask(state, key, {
    kind: 'tool',
    summary: `Let commands reach ${names}?`,
    detail: `The sandbox refused this command a connection to ${names}:\n\n${effect.command}`,
    reason: 'the host is not in sandbox.allowHosts. Approving opens it for the rest of the session',
  });
  if (!answer) return undefined;
  const instruction = answer.message;
  if (answer.decision === 'deny')
    return { stored, instruction, text: `${names} stays closed. Do without it.` };
  if (!grant(state, effect.grants)) {
    const text = `The user agreed, but this session can hold no more permissions, so ${names} stays closed.`;
    return { stored, instruction, text };
  }
  return {
    stored,
    instruction,
    text: `The user has now allowed ${names}. Run the command again if you need to.`,
  };
}

async function sleep(state: Session, until: number): Outcome {
  const spokenTo = (): boolean => state.orders.messages.length > 0;
  await showing(state, { what: 'sleep', until }, wait(state, spokenTo, { until, reason: 'sleep' }));
  if (Date.now() >= until) return { text: 'The time is up.' };
  return spokenTo() ? { text: 'Woken early by a message from the user.' } : undefined;
}

/** Starts every subagent of the group before it waits for the first, so that they work side by side. */
async function delegate(state: Session, pending: Pending, group: Call[]): Outcome {
  for (const { pending: other } of group) {
    if (other?.kind !== 'effect' || other.effect.kind !== 'delegate' || other.child) continue;
    const { agent, profile } = other.effect;
    const ordinal = ++state.counters.children;
    other.child = `${state.ref.id}.${agent}-${ordinal}`;
    await startChildSession(state, { id: other.child, ordinal }, subagentLaunch(state, profile));
  }
  const id = pending.child ?? '';
  const finished = (): boolean => hasEnded(state.children[id]?.news.state ?? 'failed');
  if (!finished()) await showing(state, { what: `waiting for ${id}` }, superviseUntil(state, finished));
  if (!finished()) return undefined;

  const news = state.children[id]?.news;
  delete state.children[id];
  if (news?.state !== 'done')
    return { text: `The subagent did not finish. ${news?.result?.text ?? ''}`, isError: true };
  return news.result?.stored ? { stored: news.result.stored } : { text: news.result?.text };
}
