import * as z from 'zod';
import type { Spent } from './budget.ts';
import type { CampaignProfile } from './campaign.ts';
import type { PlanItem } from './effects.ts';
import type { SessionEvent } from './events.ts';
import type { Channel } from './notice.ts';
import { sessionOptions, type Budget, type Guard, type Mode, type PullOptions } from './options.ts';
import type { Finding } from './proof.ts';
import type { Following } from './pulls.ts';
import type { ForkOrigin, Status } from './status.ts';
import { VERSION } from './version.ts';

/** A worker that dies in a workflow task holds the session up for this long. Temporal's default is 10 s. */
export const WORKFLOW_TASK_TIMEOUT = '5s';

/** What any Temporal client may start a `session` with. */
export const sessionInput = sessionOptions.extend({
  task: z.string().regex(/\S/, 'is blank'),
  repo: z.string().min(1),
});
export type SessionInput = z.infer<typeof sessionInput>;

/** The little that a workflow needs to know of its frozen spec. */
export interface Profile {
  /** The hash under which the store has the whole spec. */
  spec: string;
  task: string;
  repo: string;
  branch: string;
  workspace: string;
  model: string;
  fallbackModel?: string;
  priced: boolean;
  /** The one that it begins in. */
  mode: Mode;
  /** The last that a person has switched it to. */
  chosenMode?: Mode;
  budget: Budget;
  /** Clipped, for summaries. */
  setup?: string;
  verify?: string;
  verifyRetries: number;
  guard: Guard;
  judge: boolean;
  review: boolean;
  stopHooks?: boolean;
  approvalTimeoutMs?: number;
  /** For the command that follows the session. */
  exitOnRequest?: boolean;
  notify?: Channel[];
  /** Set by `--pr`. */
  pr?: PullOptions;
  /** A subagent borrows its parent's workspace. A unit's work is landed by its campaign. */
  kind: 'root' | 'subagent' | 'unit';
  /** A unit's name in its campaign. */
  unit?: string;
  forkedFrom?: ForkOrigin;
  /** The store is shared, so the workspace is given to one host, and its work has to be sent there. */
  placed?: boolean;
  /** The number of history events after which the workflow continues as new. */
  historyLimit: number;
  heartbeatMs?: number;
  campaign?: CampaignProfile;
}

/** How activities know a session. */
export interface SessionRef {
  id: string;
  /** Unlike the id, never used again. */
  uuid: string;
  /** The uuids of the root session, then of its child, and so on down to this one's parent. */
  ancestors: string[];
  spec: string;
}

/** What is to be appended to the transcript before the next model call. */
export type Addition =
  /** The result of the last reply's call number `call`: what the store has under `stored`, then `text`. */
  | { kind: 'result'; call: number; stored?: string; text?: string; isError?: boolean; instruction?: string }
  /** A person's words. Like a result's `instruction`, they survive every compaction verbatim. */
  | { kind: 'message'; text: string }
  /** Belay's own words: `text`, then what the store has under `stored`. Or with `isOutside`, data that a person attached. */
  | { kind: 'note'; text: string; stored?: string; isOutside?: boolean }
  /** Everything asked so far is finished. */
  | { kind: 'finished' };

/** Files and conversation together. Rewinding, forking and continuing all start from one of these. */
export interface Position {
  step: number;
  /** Absent before the first model call. */
  head?: string;
  additions: Addition[];
  base: string;
  checkpoint: string;
  mode: Mode;
  plan: PlanItem[];
  /** Files in which a merge has left conflict markers. */
  conflicts?: string[];
  /** The last commit that others have added to the branch, and that the files include. */
  takenIn?: string;
  /** What the next commit builds on, where that is not the tip alone. */
  parents?: string[];
  /** Set while the fallback model works: for good, or until a time. */
  fallback?: { until?: number };
}

/** A position as it was when its step ended. A later record of the same step replaces an earlier one. */
export interface StepRecord extends Position {
  time: string;
  summary: string;
}

/** What an undo needs to know of a step. */
export type StepFiles = Pick<
  StepRecord,
  'step' | 'summary' | 'base' | 'checkpoint' | 'conflicts' | 'takenIn'
>;

export function positionOf(record: StepRecord): Position {
  const { step, head, additions, base, checkpoint, mode, plan, conflicts, takenIn, parents, fallback } =
    record;
  return { step, head, additions, base, checkpoint, mode, plan, conflicts, takenIn, parents, fallback };
}

/** Counters that only rise, so that no id is used twice in a session's life. */
export interface Counters {
  revision: number;
  requests: number;
  children: number;
}

/** What the store knows of a session. It serves `ls` and `inbox`, and outlives Temporal's retention. */
export interface SessionRecord {
  /** That of the workflow which wrote it. Version 1 wrote none. */
  version?: number;
  ref: SessionRef;
  profile: Profile;
  status: Status;
  spent: Spent;
  grants: string[];
  counters: Counters;
  following?: Following;
  /** Only in a workflow's answer to the query: it is done, the store has all of that, and it only follows pull requests. */
  isResting?: boolean;
}

/** The workflow's state beyond its record. From the two, work goes on when Temporal has lost the workflow. */
export interface Snapshot {
  version: number;
  state: object;
  /** A session's. They stand apart so that a model call, whose input has them already, need not hold them twice. */
  additions?: Addition[];
}

/** What the workflow has to tell the store. */
export interface Report {
  record: SessionRecord;
  /** Absent once a session has ended: its last step is then all that it needs. */
  snapshot?: Snapshot;
  events: SessionEvent[];
  steps: StepRecord[];
}

/** How Belay's own client starts a session, having frozen the spec on the user's side. */
export interface Launch {
  version: number;
  task: string;
  repo: string;
  profile: Profile;
  resume?: {
    record?: SessionRecord;
    /** The last step of an ended session, or the start of a fork or a unit. */
    position?: Position;
    /** In place of a position, for work that was cut short and for a campaign. */
    snapshot?: Snapshot;
    paused?: boolean;
  };
  /** A piece of a campaign begins with its work done: `account` is checked as its answer. `findings` are the campaign's. */
  piece?: Pick<Following, 'options' | 'target' | 'below'> & { account?: string; findings: Finding[] };
  /** A child starts on the fallback model if its parent is on it. */
  fallback?: Position['fallback'];
  /** Goes with the task, as a message's does with that. */
  attachment?: string;
}

export function launchOf(profile: Profile, resume?: Launch['resume']): Launch {
  return { version: VERSION, task: profile.task, repo: profile.repo, profile, resume };
}
