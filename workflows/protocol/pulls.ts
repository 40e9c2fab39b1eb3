import type { Files, Keyed, Timed } from './activities.ts';
import type { PullOptions, Split } from './options.ts';
import type { Launch, SessionRef } from './session.ts';
import type { PullRequest, Status } from './status.ts';

/** A commit of others that is to be merged into the work. */
export interface Incoming {
  commit: string;
  /** The last commit of ours that they had. They may have rewritten or squashed it. */
  seen?: string;
  /** It is the base branch's, and becomes what the work builds on. */
  isBase?: boolean;
  /** What the work built on so far has been merged into it, perhaps by squash. */
  isBaseMerged?: boolean;
}

/** With no `incoming`, it takes in what the session's own branch has gained. `ref` is that of a sync. */
export interface Intake {
  incoming?: Incoming;
  ref?: string;
}

/** Where a pull request goes. The worker's own configuration says which API serves `host`. */
export interface Target {
  /** A remote's name, or the URL of a repository that is named by one. */
  remote: string;
  host: string;
  owner: string;
  repo: string;
  base: string;
}

/** A comment that has gone to the agent. */
export interface Remark {
  id: string;
  thread?: string;
}

/** The store has the whole of it under `stored`. */
interface Answer {
  text: string;
  stored?: string;
}

/** One of the pull requests that a campaign is split into. It is a session of its own, and a child of the campaign. */
export interface Piece {
  /** Indexes into the stored parts. Several were joined, since they pass only together. */
  parts: number[];
  /** The place in the list of the earlier piece that it is stacked on. */
  on?: number;
  session?: { id: string; ordinal: number };
  /** It has been dealt with since `belay pr` was last given. */
  isStarted?: boolean;
}

export interface Division {
  /** The hash under which the store has the parts. */
  parts: string;
  count: number;
  files: Files;
  /** Whether verify passes on the base with these parts, by the name of their set. */
  verdicts: Record<string, boolean>;
  pieces?: Piece[];
  /** The numbers of their pull requests. It is set once all are there, so that each body is rewritten only once. */
  opened?: number[];
}

/** The checks that are failing on the forge, and how long they have been. */
export interface Failing {
  /** Of the runs that were last read, and of the way in which they failed. */
  runs: string;
  fingerprint: string;
  /** The agent's tries at this failure, and at any since the checks last passed. */
  rounds: number;
  total: number;
  /** A person has said to leave it, or what to do about it. */
  isWaived?: boolean;
  advice?: string;
}

/** All that a session knows of its pull request. It is part of the record, so it outlasts the workflow. */
export interface Following {
  options: PullOptions;
  /** Tells Belay's own text on the forge from that of the token's owner. */
  mark: string;
  /** `due`: the forge has yet to get the finished work. */
  stage: 'due' | 'watching' | 'over';
  target?: Target;
  pull?: PullRequest;
  /** The commit that was last pushed, and one of others on the remote's branch that is being taken in. */
  head?: string;
  merging?: string;
  /** The head and the base's commit whose merge was last tried. */
  triedMerge?: string;
  /** The pull requests that this one is still stacked on, the nearest first. */
  below?: Pick<PullRequest, 'number' | 'branch'>[];
  /** The other pieces that the body links to. */
  linked?: number[];
  /** A person has agreed to push what `--dirty` took along. */
  sharesUncommitted?: boolean;
  /** The ids of the comments that have been answered. */
  answered: string[];
  unanswered?: { remarks: Remark[]; answer?: Answer };
  failing?: Failing;
  division?: Division;
  /** When the forge is next asked, when anything last changed there, and how often in a row it has not answered. */
  nextAt: number;
  changedAt: number;
  setbacks: number;
}

/** The pull request, if it is no longer followed and never got `commit`. */
export function pullLacking(following: Following | undefined, commit?: string): PullRequest | undefined {
  return following?.stage === 'over' && commit && commit !== following.head ? following.pull : undefined;
}

/** `unavailable` passes with time. A `fault` needs a person. */
export type Setback =
  { kind: 'unavailable'; reason: string; retryAfterMs?: number } | { kind: 'fault'; reason: string };

/** Why a push was not even tried. */
export type PushObstacle =
  | { kind: 'over'; state: PullRequest['state'] }
  | { kind: 'empty' | 'unstack' }
  | { kind: 'uncommitted'; paths: string };

export interface OnForge {
  target: Target;
  number: number;
}

export interface Seen {
  kind: 'seen';
  pollMs: number;
  state: PullRequest['state'];
  head: string;
  base: string;
  baseCommit?: string;
  mayConflict: boolean;
  checks: PullRequest['checks'];
  /** Differs when another run has failed. */
  failedRuns?: string;
  /** What people with write access have asked for, and has no answer yet. */
  asked?: { remarks: Remark[]; message: string };
  below?: PullRequest['state'];
}

/** Each looks before it writes, so it can be repeated at any time and records no outcome. */
export interface PullActivities {
  findTarget(input: Keyed & { options: PullOptions }): Timed<{ kind: 'found'; target: Target } | Setback>;
  /** Never forces. `seen` is where the remote's branch was last known to be, and `taken` what has been merged from there since. */
  pushWork(
    input: Keyed &
      Files & { target: Target; seen?: string; taken?: string; number?: number; below?: number } & Pick<
        Following,
        'sharesUncommitted'
      >,
  ): Timed<{ kind: 'pushed' | 'moved'; head: string } | PushObstacle | Setback>;
  /** Opens the pull request, or rewrites its body. */
  writePull(
    input: Keyed & {
      target: Target;
      number?: number;
      mark: string;
      draft?: boolean;
      status: Status;
      otherPieces: number[];
    },
  ): Timed<{ kind: 'written'; number: number; url: string } | Setback>;
  postAnswers(
    input: Keyed & OnForge & { mark: string; remarks: Remark[]; answer: Answer },
  ): Timed<{ kind: 'posted' } | Setback>;
  /** It needs no workspace, so any worker can do it. */
  lookAtPull(
    input: OnForge & { of: SessionRef; answered: string[]; below?: number },
  ): Promise<Seen | Setback>;
  readFailures(
    input: Keyed & { target: Target; head: string },
  ): Timed<{ kind: 'read'; names: string[]; stored: string; preview: string; fingerprint: string } | Setback>;
  /** There is no commit if the remote lacks the branch. */
  fetchHead(input: Keyed & { target: Target }): Timed<{ kind: 'fetched'; commit?: string } | Setback>;
  /** Fetches the base branch, and finds out whether it conflicts with the work. */
  tryBaseMerge(
    input: Keyed & { target: Target },
  ): Timed<{ kind: 'tried'; commit: string; conflicts: boolean } | Setback>;
  /** Fetches the base branch of the pull request `below`, and gives it to the piece's own, if that is open yet. */
  retargetPull(
    input: Keyed & { target: Target; number?: number; below: number },
  ): Timed<{ kind: 'retargeted'; base: string; commit: string } | Setback>;

  divideWork(
    input: Keyed & Files & { target: Target; split: Split },
  ): Timed<{ kind: 'divided'; parts: string; count: number } | Setback>;
  /** The base with these parts of the change. */
  assembleParts(input: Keyed & Pick<Division, 'parts' | 'files'> & { chosen: number[] }): Timed<Files>;
  briefPiece(
    input: Keyed &
      Pick<Division, 'parts' | 'files'> &
      Pick<PullOptions, 'draft'> &
      Pick<Following, 'below'> & { pieces: Piece[]; index: number; target: Target },
  ): Timed<{ launch: Launch }>;
}
