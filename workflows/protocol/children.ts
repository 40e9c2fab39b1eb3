import type { Files } from './activities.ts';
import type { Spent } from './budget.ts';
import type { Budget } from './options.ts';
import type { Launch } from './session.ts';
import type { EndState, PullRequest, Request, State } from './status.ts';

// Parent and child each send the other all that it needs to know, so a repeated signal does no harm. During an
// upgrade the two may be of different versions, so a field that is added here must be optional.

/** Why a child stops when its parent's workflow has been terminated or lost. */
export const PARENT_GONE = 'Stopped: its parent is gone.';

/** The `directive` signal, from a parent. */
export interface Directive {
  paused: boolean;
  stopping: boolean;
  /** The root session's budget. */
  shared: Budget;
  grants: string[];
  /** For a campaign's unit. Null: give up your slot. Otherwise, once it has: the one that it gets instead. */
  slot?: { spec: string; workspace: string } | null;
  /** For a campaign's unit: stop once the step in hand is done, to be started again under new settings. */
  isOutdated?: boolean;
  /** When the parent last came back from the store. It may have missed news, so a change makes the child send it again. */
  restoredAt?: number;
  /** For a piece of a campaign: the numbers of all the pieces' pull requests, once they have been opened. */
  pieces?: number[];
}

/** The `news` signal, from a child. */
export interface News {
  id: string;
  revision: number;
  state: State;
  requests: Request[];
  /** The child waits for room in the shared budget. */
  starved: boolean;
  shared: Spent;
  activeMs: number;
  grants: string[];
  /** A unit has given up its slot, and is ready for another. */
  vacated?: boolean;
  wantsSlot?: boolean;
  /** For a piece of a campaign. While it is `following`, it may run again after it is done. */
  pullRequest?: PullRequest;
  following?: boolean;
  /** Once the child has ended. The store has its whole answer under `stored`. */
  result?: { text: string; stored?: string; files?: Files };
}

/** How a child ended, as the store has it. */
export interface ChildEnding {
  id: string;
  state: EndState;
  result: NonNullable<News['result']>;
}

export type FoundChild =
  | { kind: 'running' }
  | { kind: 'ended'; ending: ChildEnding }
  /** Its workflow is gone, but the store has enough for it to go on. */
  | { kind: 'cut-short'; launch: Launch };
