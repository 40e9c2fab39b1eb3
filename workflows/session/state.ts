import type { ChildLaunch } from '../children/children.ts';
import { unopenedProfile } from '../driver/opening.ts';
import type { CallSummary, Conversation, Files, RequestDraft } from '../protocol/activities.ts';
import type { Effect } from '../protocol/effects.ts';
import type { Launch, Position, SessionInput } from '../protocol/session.ts';
import { TEXT_LIMITS } from '../protocol/status.ts';
import { oneLine } from '../protocol/text.ts';
import type { Progress } from '../reports/status.ts';
import { type Control, emit, newControl } from '../state/control.ts';
import type { Breakers } from './recovery.ts';
import { type Trace, type Watch, newWatch } from './steering.ts';

export type Start = SessionInput | Launch | ChildLaunch;

/** A tool call that has no result yet. */
export interface Call extends CallSummary {
  index: number;
  key: string;
  /** What a person has allowed, and what they said with it. */
  approved?: { shown: string; message?: string };
  /** Why the call is held up. */
  pending?:
    | { kind: 'approval'; request: RequestDraft; shown: string }
    | { kind: 'effect'; effect: Effect; stored: string; since: number; child?: string };
}

export type Check = 'hooks' | 'inspect' | 'verify' | 'judge' | 'review' | 'commit';

export type Phase =
  | { kind: 'open'; input: unknown }
  | { kind: 'prepare'; stage: 'workspace' | 'setup' | 'baseline'; thenPause?: boolean }
  | { kind: 'begin' }
  | { kind: 'compact'; needed: boolean }
  | { kind: 'model'; restart?: boolean }
  | { kind: 'tools'; calls: Call[]; trace: Trace; wrote: boolean }
  | { kind: 'checkpoint'; trace: Trace; wrote: boolean }
  | {
      kind: 'check';
      checks: Check[];
      answer: { text: string; stored: string };
      verifyTries: number;
      review?: RequestDraft;
    };

export type PhaseOf<Kind extends Phase['kind']> = Extract<Phase, { kind: Kind }>;

export const BEGIN: Phase = { kind: 'begin' };

export interface Session extends Control {
  phase: Phase;
  /** `base` and `checkpoint` are empty until the workspace is made. */
  at: Position;
  context?: { tokens: number; limit: number };
  breakers: Breakers;
  watch: Watch;
  notice?: string;
}

export function newSession(start: Start): Session {
  const launch: Partial<ChildLaunch> = 'profile' in Object(start) ? start : {};
  const { resume, parent, profile = unopenedProfile(start) } = launch;
  const at = resume?.position ?? {
    step: 0,
    additions: [],
    base: '',
    checkpoint: '',
    mode: profile.mode,
    plan: [],
  };
  const state: Session = {
    ...newControl(profile, resume?.record, parent),
    phase: launch.profile
      ? { kind: 'prepare', stage: 'workspace', thenPause: resume?.paused }
      : { kind: 'open', input: start },
    at,
    breakers: {},
    watch: newWatch(at.step),
  };
  if (launch.profile) emit(state, { type: 'started', task: profile.task });
  return state;
}

export function progress({ at, context, notice }: Session): Progress {
  const { step, mode, plan, base, checkpoint } = at;
  return {
    steps: step,
    mode,
    plan,
    context,
    notice,
    base: base || undefined,
    checkpoint: checkpoint || undefined,
  };
}

export function files({ at }: Session): Files {
  return { base: at.base, checkpoint: at.checkpoint };
}

export function conversation({ at }: Session): Conversation {
  const { head, additions, mode, plan, base, checkpoint } = at;
  return { head, additions, mode, plan, base, checkpoint };
}

/** Appends a note of Belay's to the conversation. */
export function tellModel({ at }: Session, text: string, stored?: string): void {
  at.additions.push({ kind: 'note', text, stored });
}

/** Stores the position as the end of the current step. */
export function recordStep({ at, outbox }: Session, summary: string): void {
  if (!at.checkpoint) return;
  const time = new Date().toISOString();
  outbox.steps.push({
    ...at,
    additions: [...at.additions],
    time,
    summary: oneLine(summary, TEXT_LIMITS.summary),
  });
}
