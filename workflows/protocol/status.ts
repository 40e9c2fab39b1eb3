import type { UnitState } from './campaign.ts';
import type { PlanItem } from './effects.ts';
import type { Budget, Mode } from './options.ts';
import type { Proof } from './proof.ts';

export const REQUEST_KINDS = ['tool', 'plan', 'question', 'review', 'budget', 'stuck', 'fault'] as const;
export type RequestKind = (typeof REQUEST_KINDS)[number];

/** Something that needs a person. */
export interface Request {
  id: string;
  /** The session that asks, which may be a child of the one that lists the request. */
  session: string;
  /** The name of the campaign's unit that this session is, or works for. */
  unit?: string;
  kind: RequestKind;
  summary: string;
  detail: string;
  /** Set when `detail` is clipped: the hash under which the store has all of it. */
  whole?: string;
  /** The detail of this plan is no Markdown, so a glob in it is no emphasis. */
  isPlain?: boolean;
  /** Why it is asked, or what an answer does. */
  reason?: string;
  /** The rules that an answer with `remember` grants. */
  remember?: string[];
  /** It asks about an edit for no reason but the mode, so an answer with `allEdits` spares the later ones. */
  offersAllEdits?: boolean;
  /** What `deny` does, where that is not what it usually does for this kind: "Skip them". */
  denial?: string;
  /** For a spent budget: the limits that are used up, at the totals to which `allow` raises them. */
  renewal?: Budget;
  /** Advice for the command line. A view with controls of its own leaves it out. */
  tip?: string;
  /** Answers that a question suggests. */
  options?: string[];
  openedAt: string;
  expiresAt?: string;
}

export type EndState = 'done' | 'failed' | 'stopped';
export type State = 'running' | 'waiting' | 'paused' | EndState;

export const STATES: State[] = ['running', 'waiting', 'paused', 'done', 'failed', 'stopped'];

export function hasEnded(state: State): state is EndState {
  return state === 'done' || state === 'failed' || state === 'stopped';
}

/** Whether nothing more happens by itself. One that is done goes on while it follows a pull request. */
export function isFinal({ state, following }: Pick<Status, 'state' | 'following'>): boolean {
  return hasEnded(state) && !following;
}

/** Whether its work has been split, so that only the sessions of the pieces take messages. */
export function isInPieces({ following, pullRequests = [] }: Status): boolean {
  return following === true && pullRequests.some(({ session }) => session);
}

export interface UnitCounts {
  total: number;
  landed: number;
  /** Those of the landed that changed nothing. Absent in what version 1 stored. */
  unchanged?: number;
  running: number;
  parked: number;
  skipped: number;
}

export interface PullRequest {
  url: string;
  number: number;
  branch: string;
  state: 'open' | 'merged' | 'closed';
  /** `pending` also while the forge has no check for the last commit. */
  checks: 'pending' | 'passed' | 'failed';
  /** For a piece of a campaign: the session that follows it. */
  session?: string;
}

/** "#7 open, checks passed". */
export function describePull({ number, state, checks }: PullRequest): string {
  return `#${number} ${state}${state === 'open' ? `, checks ${checks}` : ''}`;
}

export interface ForkOrigin {
  id: string;
  step: number;
}

export interface Status {
  id: string;
  state: State;
  /** Clipped to `TEXT_LIMITS.task`. */
  task: string;
  branch: string;
  workspace: string;
  steps: number;
  /** Children included. `usd` is null when a model has no known price. */
  spent: { usd: number | null; tokens: number };
  budget: Budget;
  /** Children's included. */
  requests: Request[];
  /** The final answer, or why the session ended. Null until then. */
  result: string | null;
  /** What has been checked of the files as they are now. Absent until the checks pass, and once the files change. */
  proof?: Proof;
  /** `run` and `campaign` stop following it when it needs a person. */
  exitOnRequest?: boolean;
  /** Campaigns only. */
  units?: UnitCounts;
  /** In a unit's own status: what has become of it in its campaign. */
  unit?: { name: string; state: UnitState; reason?: string };
  pullRequests?: PullRequest[];
  /** Belay is following its pull requests, or will once the work is done. */
  following?: boolean;
  /** A campaign's estimate, from its pace so far. */
  secondsLeft?: number;

  repo: string;
  model: string;
  mode: Mode;
  /** What the session is doing now, such as `bash: npm test`. */
  doing?: string;
  /** When `doing` is a wait, the time at which it ends. */
  until?: string;
  plan: PlanItem[];
  /** Tokens in the conversation at the last reply, and the size at which it is compacted. */
  context?: { tokens: number; limit: number };
  /** Working time. Time parked or asleep does not count. */
  minutes: number;
  /** The commit that the work builds on, and the one that holds the files as they are now. */
  base?: string;
  checkpoint?: string;
  /** Something about the result that a person should know, such as a branch that could not move. */
  notice?: string;
  /** How many of the last messages the agent has yet to get. */
  unread?: number;
  parent?: string;
  forkedFrom?: ForkOrigin;
  /** Where the workspace is, when there are several workers. */
  host?: string;
  startedAt: string;
  updatedAt: string;
}

/** How many characters of each kind of text a workflow holds. The store has the rest. */
export const TEXT_LIMITS = {
  task: 4000,
  result: 10_000,
  summary: 120,
  detail: 8000,
  preview: 600,
  /** A message is held whole until the model has it, so a longer one is refused. */
  message: 200_000,
  /** So is the message with an answer, and one step can have many. */
  answer: 20_000,
  attachment: 50_000,
};

/** Set on every workflow, where the cluster has them registered. The cost is a Double, the others Keywords. */
export const SEARCH_ATTRIBUTES = {
  state: 'BelayState',
  repo: 'BelayRepo',
  root: 'BelayRoot',
  cost: 'BelayCost',
};
