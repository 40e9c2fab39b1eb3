import type { Spent } from './budget.ts';
import type { CampaignActivities } from './campaign.ts';
import type { ChildEnding, FoundChild } from './children.ts';
import type { Configuration, SettingChange } from './configuration.ts';
import type { Conflicts } from './conflicts.ts';
import type { Effect, PlanItem } from './effects.ts';
import type { ModelFault } from './faults.ts';
import type { Channel, Notice } from './notice.ts';
import type { Budget, Mode } from './options.ts';
import type { Finding, Proof, Verified } from './proof.ts';
import type { Intake, PullActivities } from './pulls.ts';
import type { Addition, Position, Profile, Report, SessionRef, StepFiles } from './session.ts';
import type { Request } from './status.ts';

/** Names one piece of work. However often it is attempted under this key, it is done once. */
export interface Keyed {
  session: SessionRef;
  key: string;
}

/** Where the workspace should be, so that one that has gone missing can be rebuilt. */
export interface Files {
  base: string;
  checkpoint: string;
}

/** The limits that are checked against the ledger before a model call. */
export interface Allowance {
  /** The root session's budget, which all its children share. */
  shared: Budget;
  /** A child's own limits. */
  own?: Budget;
  /** This session's working time so far, which the ledger does not hold. */
  minutesUsed?: number;
}

/** The ledger's totals for this session with its children, and for the root session with all of them. */
export interface Spending {
  own: Spent;
  shared: Spent;
}

/** The ways in which any model call can come to nothing. */
export type NoAnswer = { kind: 'fault'; fault: ModelFault } | { kind: 'over-budget' } | { kind: 'halted' };

export interface Conversation extends Files {
  /** The step that has just ended. */
  lastStep: number;
  allowance: Allowance;
  head?: string;
  additions: Addition[];
  mode: Mode;
  plan: PlanItem[];
  /** The fallback model has taken over. */
  fallback?: boolean;
}

export interface CallSummary {
  summary: string;
  readOnly: boolean;
  /** The call's input, clipped, for people who read the history. */
  preview: string;
  /** It began while the reply streamed, and the worker has its result ready for a local activity. */
  isMade?: boolean;
}

/** How many read-only calls run at once. */
export const SIDE_BY_SIDE = 8;

/** A reply that cannot be acted on as it is. */
export type Flaw = 'blank' | 'cut-off' | 'paused' | 'refusal' | 'malformed' | 'window';

export type Reply =
  | { kind: 'calls'; text: string; calls: CallSummary[] }
  /** No tool calls: the model holds the work finished. The store has the whole text under `stored`. */
  | { kind: 'answer'; text: string; stored: string; givesUp?: boolean }
  /** `reason` is the provider's, for a refusal. */
  | { kind: 'flawed'; flaw: Flaw; reason?: string };

export type StepOutcome = { head: string; spending: Spending; context: { tokens: number; limit: number } } & (
  | Reply
  | NoAnswer
  /** Nothing was sent, because the conversation has to be compacted first. */
  | { kind: 'full' }
);

export type CompactionOutcome = { head: string; spending: Spending } & (
  | { kind: 'compacted' }
  /** The summary was empty or no shorter. The history is kept. */
  | { kind: 'no-gain'; reason: string }
  | NoAnswer
);

export type JudgeOutcome = { spending: Spending } & (
  { kind: 'verdict'; passed: boolean; reason: string } | NoAnswer
);

export type RequestDraft = Omit<Request, 'id' | 'session' | 'unit' | 'openedAt' | 'expiresAt'>;

export type ToolOutcome =
  /** Nothing was done. `shown` identifies exactly what the request shows. */
  | { kind: 'ask'; request: RequestDraft; shown: string }
  | {
      kind: 'result';
      stored: string;
      preview: string;
      isError: boolean;
      /** Equal for the same call with the same result. Absent for a call that is meant to be repeated. */
      fingerprint?: string;
      effect?: Effect;
      /** The checkpoint under `checkpointKey` has been taken. */
      isCheckpointed?: boolean;
    };

export type CheckOutcome =
  | { kind: 'passed' | 'halted' }
  | {
      kind: 'failed';
      /** Such as "exited with status 1". */
      how: string;
      couldNotStart: boolean;
      stored: string;
      preview: string;
      /** The line of the output that says most about the failure. */
      gist?: string;
      fingerprint: string;
    };

export type VerifyOutcome = CheckOutcome &
  Verified & {
    /** A landing has lost tests, or hides failing ones, in a way that no unit's guard has seen. */
    needsRecount?: boolean;
  };

export interface VerifyInput extends Keyed, Files {
  grants: string[];
  /** The run before any work. */
  baseline: boolean;
  /** For a landing: what the campaign builds on, and whether each unit's guard has counted the tests itself. */
  landing?: { origin: string; isCounted: boolean; units: string[]; moreUnits?: number };
}

/** An earlier answer, which a check sent back. A later one is added to it. */
export interface EarlierAnswer {
  stored: string;
  checkpoint: string;
}

export interface AuditVerdict {
  /** Whether the task is done, and the reasons. Absent if the auditor gave no verdict that could be read. */
  judgement?: { passed: boolean; stored: string };
  /** For each finding that was not cleared, by its id: why. */
  objections: Record<string, string>;
}

/** An operation on the workspace that was declined, with nothing changed. */
export interface Declined {
  kind: 'declined';
  reason: string;
}

/** Results of keyed activities say how long the work took, leaving out any time that the host slept. */
export type Timed<Outcome> = Promise<Outcome & { awakeMs: number }>;

/** The failure type of a damaged entry in the transcript. */
export const DAMAGED_TRANSCRIPT = 'DamagedTranscript';

/** The failure type of work that reached a host which no longer has the workspace. */
export const MOVED = 'Moved';

/** The host that has a workspace. */
export interface Placement {
  /** The spec that this holds for. A unit gets another when it changes slots. */
  spec: string;
  name: string;
  queue: string;
  /** How long to wait for the host before asking again. */
  timeoutMs: number;
  /** The workspace's path there. */
  workspace: string;
}

export interface Activities extends CampaignActivities, PullActivities {
  /** The task queue on which this worker runs workflows of its own version. A local activity. */
  workQueue(): Promise<string>;
  /** Freezes the spec of a session that was started without Belay's client. */
  open(input: {
    id: string;
    type: 'session' | 'campaign';
    input: unknown;
  }): Promise<{ kind: 'opened'; profile: Profile } | Declined>;
  /** Freezes a new spec for work that is to go on with other settings. */
  reconfigure(input: {
    of: SessionRef;
    wanted: Configuration;
  }): Promise<{ kind: 'changed'; profile: Profile; changes: SettingChange[]; notes: string[] } | Declined>;
  /** Finds the host of the session's workspace, choosing a new one if that is gone. */
  place(input: { of: SessionRef }): Promise<Placement>;
  publish(report: Report): Promise<{ searchable: boolean }>;
  notify(input: { notice: Notice; channel: Channel }): Promise<void>;
  /**
   * Makes the work under these keys end early, or never begin. Their activities then return. With `giveUp` it ends
   * even their git operations, and they fail.
   */
  halt(input: { of: SessionRef; keys: string[]; giveUp?: boolean }): Promise<void>;
  /** Those of the children that have ended, and how. */
  checkChildren(input: { ids: string[] }): Promise<ChildEnding[]>;
  /** What has become of a child while its parent had no workflow. */
  findChild(input: { id: string }): Promise<FoundChild>;

  /** Makes the workspace, or brings it back to `from`. */
  prepare(input: Keyed & { from?: Files }): Timed<({ kind: 'ready' } & Files) | Declined>;
  setup(input: Keyed & Files): Timed<CheckOutcome>;
  verify(input: VerifyInput): Timed<VerifyOutcome>;

  /** `restart` begins a new chain with what the API refused, or the store has lost, left out. */
  callModel(
    input: Keyed &
      Conversation & {
        step: number;
        restart: boolean;
        report: Report;
        earlier?: EarlierAnswer;
      },
  ): Timed<StepOutcome & { reported: boolean }>;
  /** `needed` is false when a person asked for it, and the conversation would have fitted. */
  compact(input: Keyed & Conversation & { needed: boolean }): Timed<CompactionOutcome>;
  /** Asks whether the latest steps still serve the task. */
  judge(input: Keyed & Files & { head: string; allowance: Allowance }): Timed<JudgeOutcome>;

  /** Runs call number `call` of the reply at `head`. `approved` is the `shown` that a person allowed. */
  runTool(
    input: Keyed &
      Files &
      Pick<CallSummary, 'preview' | 'readOnly'> & {
        head: string;
        call: number;
        step: number;
        mode: Mode;
        grants: string[];
        approved?: string;
        /** Absent unless the report that came with the model call has failed. */
        unsavedSteps?: StepFiles[];
        /** For the last call of a step that needs a checkpoint, which can then begin at once. */
        checkpointKey?: string;
      },
  ): Timed<ToolOutcome>;
  /** Temporal runs this for any other type. That is `runTool`, as a local activity with the name of its call. */
  default: Activities['runTool'];
  checkpoint(input: Keyed & Files & { step: number }): Timed<{ checkpoint: string; notes: string[] }>;

  /** Stores the result of a finished session, for checks that are to read it as its answer again. */
  storeAnswer(input: Keyed & { text: string }): Timed<{ stored: string }>;
  /** Runs the user's Stop hooks on the final `answer`. */
  stopHooks(
    input: Keyed & Files & { answer: string; mode: Mode; grants: string[]; blockedBefore: boolean },
  ): Timed<
    { kind: 'passed' | 'halted' } | { kind: 'blocked'; reason: string; stored: string; fingerprint: string }
  >;
  /** Undoes changes to protected paths, and finds conflict markers that a sync has left. */
  inspect(
    input: Keyed & Files & Pick<Position, 'takenIn'> & { conflicts: string[] },
  ): Timed<{ checkpoint: string; restored: string[]; conflicts: string[] }>;
  /** Compares the checkpoint with its base. */
  guard(
    input: Keyed & Files & { grants: string[]; openItems: string[] },
  ): Timed<{ kind: 'compared'; findings: Finding[] } | { kind: 'halted' }>;
  /** Gathers evidence, and stores the spec of an auditor. `answer` is the agent's account of its work. */
  briefAuditor(
    input: Keyed & Files & { head: string; answer: string; grants: string[]; findings: Finding[] },
  ): Timed<{ kind: 'briefed'; profile: Profile; findings: Finding[] } | { kind: 'halted' }>;
  /** `findings` are the ids of those that the auditor was given, in order. */
  readAudit(input: Keyed & { answer?: string; findings: string[] }): Timed<AuditVerdict>;
  describeChanges(
    input: Keyed & Files & { proof?: Proof },
  ): Timed<{ summary: string; detail: string; whole?: string }>;
  /** `commit` is the branch's. `checkpoint` has the same files, and is in the user's repository too. */
  commit(
    input: Keyed & Files & Pick<Position, 'head' | 'parents'> & { answer: string; isMerge?: boolean },
  ): Timed<{ notice?: string; commit?: string; checkpoint?: string }>;
  rewind(
    input: Keyed & Files & Pick<Position, 'takenIn'> & { step: number; isPushed?: boolean },
  ): Timed<{ kind: 'rewound'; position: Position } | Declined>;
  sync(
    input: Keyed & Files & { ref?: string },
  ): Timed<({ kind: 'synced' } & Files & Conflicts) | { kind: 'current' } | Declined>;
  /** Merges commits of others into the files. */
  takeIn(
    input: Keyed & Files & Intake & Pick<Position, 'parents'>,
  ): Timed<
    | ({ kind: 'taken'; commit: string; parents: string[] } & Files & Conflicts)
    | { kind: 'current' }
    | Declined
  >;
  /** Ends the session's jobs and its runner or, with `child`, the jobs that this subagent has left behind. */
  release(input: Keyed & { child?: string }): Timed<object>;
  /** `facts` are the ids of those that it drew from the finished session. */
  extractMemory(
    input: Keyed & { head: string; allowance: Allowance; files?: Files },
  ): Timed<{ kind: 'learned'; facts: string[] } | NoAnswer>;
}

/** An activity's heartbeat timeout is this many times the interval at which it beats. */
export const HEARTBEATS_MISSED = 4;
