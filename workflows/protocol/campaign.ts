import * as z from 'zod';
import type { CheckOutcome, Declined, Files, Keyed, RequestDraft, Timed } from './activities.ts';
import type { Conflicts } from './conflicts.ts';
import type { Course, Opening } from './course.ts';
import type { Budget } from './options.ts';
import type { Finding } from './proof.ts';
import type { Launch } from './session.ts';

const MAX_PARALLEL = 64;

/** What the flags of `belay campaign` can say beyond those of `belay run`. */
export const campaignOptions = z
  .strictObject({
    each: z.array(z.string().min(1)).or(z.string().min(1)),
    eachFrom: z.string().min(1),
    parallel: z.int().min(1).max(MAX_PARALLEL),
    canary: z.int().nonnegative(),
    maxUsdPerUnit: z.number().positive(),
    verifyUnit: z.string().min(1),
    finalVerify: z.string().min(1),
    before: z.string().min(1),
    after: z.string().min(1),
  })
  .partial();
export type CampaignOptions = z.infer<typeof campaignOptions>;

/** The little that the workflow needs to know of them. */
export interface CampaignProfile {
  /** Absent when the units are still to be planned. */
  list?: UnitList;
  parallel: number;
  canary?: number;
  maxUsdPerUnit?: number;
  before: boolean;
  after: boolean;
  /** Clipped, for summaries. */
  script?: string;
  sweep?: boolean;
  /** The name of the model that `--escalate` gives a unit's last try to. */
  escalate?: string;
  /** Clipped, for summaries. */
  finalVerify?: string;
}

/** The store has the units under `hash`. */
export interface UnitList {
  hash: string;
  total: number;
}

/** A unit of the list. `after` holds the indexes of earlier units that must land first. */
export interface ListedUnit {
  name: string;
  after: number[];
  /** What the planner has to say about this unit. */
  detail?: string;
  /** The files that the planner expects it to change. */
  files?: string[];
}

/** What a unit's session is for. All but listed units work alone. */
export type Assignment =
  | { kind: 'listed'; index: number }
  | { kind: 'plan' | 'before' | 'after' | 'final-fix' }
  /** Acts on what the reviewer said, which the campaign's advice holds. */
  | { kind: 'follow-up' }
  | { kind: 'sync'; base: string };

export type UnitState = 'pending' | 'running' | 'waiting' | 'landing' | 'landed' | 'parked' | 'skipped';

export interface UnitChange {
  /** Absent for a task that works alone. */
  index?: number;
  name: string;
  session?: string;
  /** Why it was sent back, parked or skipped, or that it landed without changing anything. */
  note?: string;
  /** The check that sent it back or parked it. The store has the output under `stored`. */
  failure?: { command: string; stored: string };
  /** It landed, and changed nothing. */
  unchanged?: boolean;
  /** `--script` did it alone, so it has no session. */
  byScript?: boolean;
  /** It has been given to the model of `--escalate`. */
  escalated?: boolean;
  /** The units with which alone it passed, and so landed. */
  landedWith?: string[];
  /** Files that it changed beyond its own. */
  strayed?: string[];
}

/** Why a unit goes back to its agent: `text`, then what the store has under `stored`. */
export interface Feedback {
  text: string;
  stored?: string;
}

export interface Brief {
  /** The unit's session. If it has run before, it goes on with its context. */
  id: string;
  assignment: Assignment;
  list?: string;
  slot: number;
  /** What the campaign builds on. */
  origin: string;
  tip: string;
  /** Its guard has to run the campaign's verify, and count the tests. */
  recount?: boolean;
  /** Work that no session has yet, such as a merge. */
  files?: Files & Partial<Conflicts>;
  /** The hash of all that people have told the campaign. */
  advice?: string;
  feedback?: Feedback;
  /** What the unit may spend. With `renew`, that counts from what it has spent already. */
  budget: Budget;
  renew: boolean;
}

export interface Offer {
  id: string;
  assignment: Assignment;
  files: Files;
}

export type Merged = { id: string } & (
  { kind: 'applied'; strayed: string[]; isEmpty: boolean } | { kind: 'conflict'; paths: string[] }
);

export interface CampaignActivities {
  listUnits(input: Keyed & { list: string; from: number }): Timed<{ units: ListedUnit[] }>;
  /** The units that the planner has proposed, and the request that shows them. */
  readProposal(input: Keyed): Timed<{ proposal?: { list: UnitList; request: RequestDraft } }>;
  advise(input: Keyed & { advice?: string; messages: string[] }): Timed<{ advice: string }>;
  briefUnit(input: Keyed & Brief): Timed<{ launch: Launch }>;
  /** The spec of a unit that comes back in another slot. */
  moveUnit(input: Keyed & { spec: string; slot: number }): Timed<{ spec: string; workspace: string }>;

  /** Puts the offers on `tip`, a commit each. It moves no ref. */
  mergeUnits(
    input: Keyed & { tip: string; list?: string; offers: Offer[] },
  ): Timed<{ candidate: string; merged: Merged[] }>;
  /** Also returns the findings of the units with these `ids`: as many as there is `room` for, and how many more. */
  land(
    input: Keyed & { from: string; to: string; ids: string[]; room: number },
  ): Timed<{ notice?: string; findings?: Finding[]; moreFindings?: number }>;
  finalVerify(input: Keyed & { origin: string; tip: string; grants: string[] }): Timed<CheckOutcome>;

  mergeBase(
    input: Keyed & { tip: string; ref?: string },
  ): Timed<{ kind: 'merged'; base: string; files: Files & Conflicts } | { kind: 'current' } | Declined>;
  /** The list, with the units that the new base adds. */
  relist(input: Keyed & Files & { list: string }): Timed<{ list: UnitList }>;

  freeSlots(input: Keyed): Timed<object>;
  /** For a campaign that has no snapshot, because version 1 ran it last. */
  readCourse(input: Keyed): Timed<{ course: Course; opening?: Opening }>;
}
