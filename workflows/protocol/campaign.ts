import * as z from 'zod';
import type { CheckOutcome, Declined, Files, Keyed, RequestDraft, Timed } from './activities.ts';
import type { Conflicts } from './conflicts.ts';
import type { Course, Opening } from './course.ts';
import type { Budget } from './options.ts';
import type { Finding } from './proof.ts';
import type { Intake } from './pulls.ts';
import type { Launch, Profile } from './session.ts';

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
    /** An empty one turns off that of the configuration. */
    script: z.string(),
    sweep: z.boolean(),
    escalate: z.string().min(1),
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
  | { kind: 'plan' | 'before' | 'after' | 'final-fix' | 'judge-fix' }
  /** Acts on what the reviewer said, which the campaign's advice holds. */
  | { kind: 'follow-up' }
  /** `takenIn` is a commit that others have added to the branch. Without it, `base` is what is merged. */
  | { kind: 'sync'; base: string; takenIn?: string };

export type UnitState = 'pending' | 'running' | 'waiting' | 'landing' | 'landed' | 'parked' | 'skipped';

export interface UnitChange {
  /** Absent for a task that works alone. */
  index?: number;
  name: string;
  session?: string;
  /** Why it was sent back, parked or skipped, or that it landed without changing anything. */
  note?: string;
  /** The check that sent it back or parked it. The store has the output under `stored`. */
  failure?: Failure;
  /** It landed, and changed nothing. */
  unchanged?: boolean;
  /** `--script` did it alone, so it has no session. */
  byScript?: boolean;
  /** It has been given to the model of `--escalate`. */
  escalated?: boolean;
  /** The units with which alone it passed, and so landed: the first 20, and how many more there are. */
  landedWith?: string[];
  moreLandedWith?: number;
  /** Files that it changed beyond its own. */
  strayed?: string[];
  /** What its session has cost. The store adds this as it logs the change. */
  spent?: { usd: number | null; tokens: number };
}

export interface Failure {
  command: string;
  stored: string;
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
  /** It starts from `files`, or from the tip, rather than from where its session left off. */
  startsOver?: boolean;
  escalated?: boolean;
  /** The hash of what a person has said to this unit alone. */
  said?: string;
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
  byScript?: boolean;
}

export type Merged = { id: string } & (
  | { kind: 'applied'; strayed: string[]; isEmpty: boolean }
  /** `others` are the units that have changed those paths meanwhile. */
  | { kind: 'conflict'; paths: string[]; others?: string[] }
);

/** What `--script` has made of a unit. `files` are absent if it changed nothing. */
export type Scripted = { index: number; files?: Files } &
  /** The store has its findings, which need nobody, under `findings`. */
  ({ kind: 'passed'; findings?: string } | { kind: 'needs-agent'; note: string; feedback: Feedback });

/** A unit of the list as the campaign's log last saw it. One that has yet to start is `pending`. */
export interface LoggedUnit extends Pick<ListedUnit, 'name' | 'after'> {
  index: number;
  state: UnitState;
  session?: string;
  unchanged?: boolean;
}

/** What the `--each-from` command prints on one tip. The store has the names under `hash`. */
export interface Listing {
  tip: string;
  hash?: string;
  /** For the result: what is left, or why that is not known. */
  summary: string;
}

/** What the unit `name` did, from `base` to `commit`. */
export interface LandedChange {
  name: string;
  base: string;
  commit: string;
}

/** A merge as work on top of the tip, so that it lands like any other. */
export type Merging =
  | { kind: 'merged'; base: string; takenIn?: string; files: Files & Conflicts }
  | { kind: 'current' }
  | Declined;

export interface CampaignActivities {
  listUnits(input: Keyed & { list: string; from: number }): Timed<{ units: ListedUnit[] }>;
  /** The units that the planner has proposed, and the request that shows them. */
  readProposal(input: Keyed): Timed<{ proposal?: { list: UnitList; request: RequestDraft } }>;
  /** Stores what people have said. With `isPrivate` it is for chosen units, and no note for all. */
  advise(
    input: Keyed & { advice?: string; messages: string[]; isPrivate?: boolean },
  ): Timed<{ advice: string }>;
  briefUnit(input: Keyed & Brief): Timed<{ launch: Launch }>;
  /** Runs `--script` on each unit in turn. It leaves out those that it has had no time for. */
  scriptUnits(
    input: Keyed & { list: string; indexes: number[]; slot: number; tip: string; grants: string[] },
  ): Timed<{ scripted: Scripted[] }>;
  /** `wanted` are indexes, names or session ids. */
  findUnits(
    input: Keyed & { list: string; wanted: (number | string)[] },
  ): Timed<{ units: LoggedUnit[]; unknown: string[] }>;
  /** The spec of a unit that comes back in another slot. */
  moveUnit(input: Keyed & { spec: string; slot: number }): Timed<{ spec: string; workspace: string }>;

  /** Puts the offers on `tip`, a commit each. It moves no ref. */
  mergeUnits(
    input: Keyed & { tip: string; list?: string; offers: Offer[] },
  ): Timed<{ candidate: string; tree: string; merged: Merged[] }>;
  /** Sorts red units into groups, by their places in `units`, such that each failure names another unit of its group. */
  relateUnits(input: Keyed & { units: { name: string; stored?: string }[] }): Timed<{ groups: number[][] }>;
  /** Also returns the findings of the units with these `ids`, and those `stored`: as many as there is `room` for, and how many more. */
  land(
    input: Keyed & {
      from: string;
      to: string;
      ids: string[];
      stored: string[];
      room: number;
      example?: LandedChange;
    },
  ): Timed<{ notice?: string; findings?: Finding[]; moreFindings?: number }>;
  finalVerify(input: Keyed & { origin: string; tip: string; grants: string[] }): Timed<CheckOutcome>;

  mergeBase(input: Keyed & { tip: string; origin: string; ref?: string }): Timed<Merging>;
  mergeOthers(input: Keyed & Files & Intake): Timed<Merging>;
  /** The list, with the units that the new base adds. */
  relist(input: Keyed & Files & { list: string }): Timed<{ list: UnitList }>;

  /**
   * Runs `--each-from` on the tip. `known` are those of the list that it still names. It has `gained` if it no longer
   * names one that the `earlier` listing did, or at first the list.
   */
  sweep(
    input: Keyed & { list: string; tip: string; earlier?: string },
  ): Timed<{ listing: Listing; list: UnitList; known: number[]; gained: boolean }>;
  /** The spec of the session that judges the whole branch. */
  briefJudge(input: Keyed & Files & { advice?: string }): Timed<{ profile: Profile }>;

  freeSlots(input: Keyed & { slots: number }): Timed<object>;
  /** For a campaign that has no snapshot, because version 1 ran it last. */
  readCourse(input: Keyed): Timed<{ course: Course; opening?: Opening }>;
}
