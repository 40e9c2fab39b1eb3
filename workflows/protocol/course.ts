import type { RequestDraft } from './activities.ts';
import type { Assignment, Brief, Feedback, Merged, UnitList } from './campaign.ts';
import type { Proof, Verified } from './proof.ts';

const DEFAULT_CANARY = { size: 3, above: 20 };

export interface Unit {
  name: string;
  assignment: Assignment;
  /** Indexes of listed units that must land first. */
  after: number[];
  state: 'pending' | 'running' | 'landing' | 'parked';
  /** Its session, once it has had one. */
  session?: { id: string; ordinal: number; spec?: string };
  /** A running unit has none while it waits for a person. */
  slot?: number;
  files?: Brief['files'];
  /** The campaign's budget when the unit last started, from which its own share was worked out. */
  budgetThen?: string;
  /** How often a landing has sent it back since a person last said to try again. */
  returns: number;
  feedback?: Feedback;
  /** Why it is parked. */
  note?: string;
  /** It gets its whole budget again. */
  renew?: boolean;
  /** A landing has shown what only a run of the tests could, so its guard now makes that run. */
  recount?: boolean;
}

/** The units that are being landed together. */
export type Landing = { key: string; ids: string[] } & (
  | { step: 'merge' }
  | { step: 'verify'; candidate: string; merged: Merged[]; reds: number }
  | { step: 'land'; candidate: string; merged: Merged[]; verified?: Verified }
);

export type Stage = 'plan' | 'before' | 'units' | 'after' | 'review' | 'finish';

/** How far the campaign has come. */
export interface Course {
  stage: Stage;
  /** A sync brings the campaign back to its units, but `--after` runs once. */
  hadAfter?: boolean;
  planner?: Unit['session'];
  base: string;
  tip: string;
  list?: UnitList;
  /** How many of the list have been taken up. Only those still under way are in `units`. */
  listed: number;
  units: Unit[];
  landed: number;
  skipped: number[];
  /** Until the review after the first units is passed: how many those are, and the ones that have landed. */
  canary?: { size: number; units: Unit[] };
  landing?: Landing;
  /** After a red batch: one of this many units at the front of the landing queue is the cause. */
  suspects: number;
  finalReds: number;
  finalFixes: number;
  advice?: string;
  /** No unit has started since the last message. If none does, it becomes a task of its own. */
  unheard?: boolean;
  /** The request of the stage, kept so that it is worked out once. */
  request?: RequestDraft;
  proposal?: UnitList;
  /** A sync has landed, so the units are to be listed again. */
  relist?: boolean;
  notice?: string;
  /** That of the tip, with the findings of all that has landed. */
  proof?: Proof;
}

/** What is to be done before the first unit can start. */
export type Opening =
  | { step: 'open'; input: unknown }
  | { step: 'unshelve' | 'workspace' | 'setup' }
  | { step: 'baseline'; reds: number };

export function newCourse(): Course {
  return {
    stage: 'plan',
    base: '',
    tip: '',
    listed: 0,
    units: [],
    landed: 0,
    skipped: [],
    suspects: 0,
    finalReds: 0,
    finalFixes: 0,
  };
}

/** How many units land before the first review, or 0 for no such review. */
export function canarySize(wanted: number | undefined, total: number): number {
  const size = wanted ?? (total > DEFAULT_CANARY.above ? DEFAULT_CANARY.size : 0);
  return size < total ? size : 0;
}
