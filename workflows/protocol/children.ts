import type { Files } from './activities.ts';
import type { Spent } from './budget.ts';
import type { Budget } from './options.ts';
import type { Request, State } from './status.ts';

// Parent and child each send the other all that it needs to know, so a repeated signal does no harm.

/** The `directive` signal, from a parent. */
export interface Directive {
  paused: boolean;
  stopping: boolean;
  /** The root session's budget. */
  shared: Budget;
  grants: string[];
  /** For a campaign's unit. Null: give up your slot. Otherwise, once it has: the one that it gets instead. */
  slot?: { spec: string; workspace: string } | null;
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
  /** Once the child has ended. The store has its whole answer under `stored`. */
  result?: { text: string; stored?: string; files?: Files };
}
