import type { ChildLaunch } from '../children/children.ts';
import { unopenedControl } from '../driver/opening.ts';
import { cutShort } from '../driver/signals.ts';
import type {
  CallSummary,
  Conversation,
  EarlierAnswer,
  Files,
  RequestDraft,
} from '../protocol/activities.ts';
import type { Effect } from '../protocol/effects.ts';
import type { Mode } from '../protocol/options.ts';
import type { Proof, Verified } from '../protocol/proof.ts';
import type { Launch, Position, Profile, SessionInput, Snapshot, StepFiles } from '../protocol/session.ts';
import { TEXT_LIMITS } from '../protocol/status.ts';
import { oneLine } from '../protocol/text.ts';
import type { Progress } from '../reports/status.ts';
import { allowance } from '../requests/budget.ts';
import { ownRequest } from '../requests/requests.ts';
import { emit, end, hasOrders, newControl, type Control } from '../state/control.ts';
import { askForPull } from '../state/following.ts';
import { useKeysOfStep } from '../state/keys.ts';
import { restore, snapshotOf } from '../state/snapshot.ts';
import type { Breakers } from './recovery.ts';
import { newWatch, type Trace, type Watch } from './steering.ts';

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

interface StepSoFar {
  trace: Trace;
  wrote: boolean;
  /** Its last call has taken the checkpoint. */
  isCheckpointed?: boolean;
}

export type Check = 'hooks' | 'inspect' | 'verify' | 'guard' | 'audit' | 'review' | 'commit';

/** `again` keeps the check at the front of the list. */
export type Verdict = 'passed' | 'again' | 'back to the model';

export type Phase =
  | { kind: 'open'; input: unknown }
  | { kind: 'prepare'; stage: 'workspace' | 'setup' | 'baseline'; thenPause?: boolean }
  | { kind: 'begin' }
  | { kind: 'compact'; needed: boolean }
  | { kind: 'model'; restart?: boolean }
  | ({ kind: 'tools'; calls: Call[] } & StepSoFar)
  | ({ kind: 'checkpoint' } & StepSoFar)
  | {
      kind: 'check';
      checks: Check[];
      answer: { text: string; stored: string };
      verifyTries: number;
      verified?: Verified;
      /** The auditor's session, and the ids of the findings that it was given. */
      auditor?: { id: string; findings: string[] };
      review?: RequestDraft;
      /** The checkpoint with which the session was done before. The judge and `--review` need not see that again. */
      accepted?: string;
      /** Verify or setup has changed since these checks began. */
      isOutdated?: boolean;
    };

export type PhaseOf<Kind extends Phase['kind']> = Extract<Phase, { kind: Kind }>;

export const BEGIN: Phase = { kind: 'begin' };

/** An answer that is to be checked again, under a new verify or setup. */
export interface Recheck extends Pick<PhaseOf<'check'>, 'accepted'> {
  text: string;
  /** The record of an ended session has only the text. */
  stored?: string;
}

export interface Session extends Control {
  phase: Phase;
  /** `base` and `checkpoint` are empty until the workspace is made. */
  at: Position;
  context?: { tokens: number; limit: number };
  breakers: Breakers;
  watch: Watch;
  notice?: string;
  /** The last proof, and the checkpoint that it holds for. Its findings stay cleared while they stay the same. */
  proven?: { checkpoint: string; proof: Proof };
  earlierAnswer?: EarlierAnswer;
  /** The setup has changed since it ran. */
  needsSetup?: boolean;
  recheck?: Recheck;
}

export function newSession(start: Start): Session {
  const { resume, parent, profile, fallback, piece, attachment }: Partial<ChildLaunch> =
    'profile' in Object(start) ? start : {};
  const control = profile ? newControl(profile, resume?.record, parent) : unopenedControl(start);
  const { mode } = control.profile;
  const at = resume?.position ?? {
    step: 0,
    additions: [],
    base: '',
    checkpoint: '',
    mode,
    plan: [],
    fallback,
  };
  const state: Session = {
    ...control,
    phase: profile
      ? { kind: 'prepare', stage: 'workspace', thenPause: resume?.paused }
      : { kind: 'open', input: start },
    at,
    breakers: {},
    watch: newWatch(at.step),
  };
  if (profile && resume?.record) at.mode = modeAt(at, resume.record.status.mode, profile);
  if (attachment) at.additions.push({ kind: 'note', text: attachment, isOutside: true });
  const { proof, checkpoint } = resume?.record?.status ?? {};
  if (proof && checkpoint) state.proven = { checkpoint, proof };
  if (profile) emit(state, { type: 'started', task: profile.task });
  if (resume?.snapshot) restoreSession(state, resume.snapshot);
  if (piece) beginPiece(state, piece);
  return state;
}

function beginPiece(
  state: Session,
  { account, findings, options, ...known }: NonNullable<Launch['piece']>,
): void {
  const { checkpoint } = state.at;
  const following = askForPull(state, options);
  if (!following.pull) Object.assign(following, known);
  // Findings that were cleared in the campaign stay cleared.
  state.proven ??= { checkpoint: '', proof: { commit: '', findings } };
  if (account !== undefined) state.recheck = { text: account, accepted: checkpoint };
  delete state.lastEnding;
}

export function snapshot(state: Session): Snapshot | undefined {
  if (state.ended) return undefined;
  const { additions } = state.at;
  return { ...snapshotOf({ ...state, at: { ...state.at, additions: [] } }), additions };
}

function restoreSession(state: Session, saved: Snapshot): void {
  restore(state, saved);
  state.at.additions = saved.additions ?? [];
  // The snapshot travels with the model call, so that call was made.
  if (state.phase.kind === 'model' && !state.blocker) state.doing ??= { what: 'model' };
  // The person saw an ended session with no request, and wrote to it. The model should hear that now.
  if (!state.parent && ownRequest(state)) cutShort(state);
}

export function nextStep(state: Session): void {
  useKeysOfStep(state, ++state.at.step);
}

export function progress({ at, context, notice, proven, profile }: Session): Progress {
  const { step, mode, plan, base, checkpoint, fallback } = at;
  return {
    steps: step,
    ...(fallback && { model: profile.fallbackModel }),
    mode,
    plan,
    context,
    notice,
    proof: proven?.checkpoint === checkpoint ? proven.proof : undefined,
    base: base || undefined,
    checkpoint: checkpoint || undefined,
  };
}

export function files({ at }: Session): Files {
  return { base: at.base, checkpoint: at.checkpoint };
}

export function conversation(state: Session): Conversation {
  const { step, head, additions, mode, plan, fallback } = state.at;
  return {
    lastStep: step,
    head,
    additions,
    mode,
    plan,
    ...files(state),
    fallback: fallback && true,
    allowance: allowance(state),
  };
}

/** A step's record travels with the next model call, so there are none unless the store has failed to take that. */
export function unsavedSteps({ outbox: { steps } }: Session): StepFiles[] | undefined {
  if (steps.length === 0) return undefined;
  return steps.map(({ step, summary, base, checkpoint, conflicts, takenIn }) => ({
    step,
    summary,
    base,
    checkpoint,
    conflicts,
    takenIn,
  }));
}

/** Appends a note of Belay's to the conversation. */
export function tellModel({ at }: Session, text: string, stored?: string): void {
  at.additions.push({ kind: 'note', text, stored });
}

/** The mode in which to go on from an earlier position. That takes back the approval of a plan, but not a person's choice. */
export function modeAt({ mode }: Position, now: Mode, { chosenMode }: Profile): Mode {
  return !chosenMode || (mode === 'plan' && now !== chosenMode) ? mode : now;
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

/** A session that was woken only for an order that gave it no work has no reason to call the model. */
export function endAsBefore(state: Session): void {
  const { lastEnding, phase } = state;
  if (!lastEnding || hasOrders(state)) return;
  // One that lost its workflow within a step has to close that step, as a stop does.
  if (phase.kind === 'tools' || phase.kind === 'checkpoint') state.stopping ??= lastEnding.result;
  else end(state, lastEnding.state, lastEnding.result);
}

/** Counts a failed check towards the steering rules. */
export function failCheck(state: Session, check: string, fingerprint: string, gist?: string): Verdict {
  state.watch.failedChecks.push({ step: state.at.step, check, fingerprint, gist });
  return 'back to the model';
}
