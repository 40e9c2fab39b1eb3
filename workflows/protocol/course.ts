import type { RequestDraft } from './activities.ts';
import type { Assignment, Brief, Failure, Feedback, Listing, Merged, UnitList } from './campaign.ts';
import type { Proof, Verified } from './proof.ts';

const DEFAULT_CANARY = { size: 3, above: 20 };

export interface Unit extends Pick<Brief, 'startsOver' | 'escalated' | 'said'> {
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
  /** `--script` has been run on it, or is not to be. */
  scripted?: boolean;
  /** Its `files` are the script's alone. The store has their findings under `findings`. */
  byScript?: { findings?: string };
  /** In the landing queue: it was in a red batch, or it is `red` alone and waits to be tried with others. */
  doubt?: 'suspect' | 'red';
  /** The run of verify that was red with its `files`. */
  failure?: Failure;
  /** It has landed, and changed nothing. */
  unchanged?: boolean;
  /** A change of its has landed, so it does not count as unchanged if it adds nothing when it is done again. */
  hasChanged?: boolean;
  /** What becomes of it once its session, which has been told to stop, or its script has ended. */
  afterwards?: 'skip' | 'restart';
}

/** The units that `--script` is being run on in one slot. */
export interface ScriptRun {
  key: string;
  slot: number;
  indexes: number[];
  tip: string;
}

/** A tree on which verify has failed, and failed again at each retry, or has passed but tested less. */
export interface RedTree {
  tree: string;
  how: string;
  gist?: string;
  stored: string;
  needsRecount?: boolean;
}

/** Why these units are tried together: as the whole queue, as part of a red batch, as a group, or for a verdict on one. */
export type Purpose = 'queue' | 'sift' | 'group' | 'verdict';

/** The units that are being landed together. */
export type Landing = { key: string; ids: string[]; purpose?: Purpose } & (
  | { step: 'merge' }
  | { step: 'verify'; candidate: string; tree?: string; merged: Merged[]; reds: number }
  | { step: 'land'; candidate: string; merged: Merged[]; verified?: Verified; isOutdated?: boolean }
);

export type Stage = 'plan' | 'before' | 'units' | 'after' | 'judge' | 'review' | 'finish';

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
  unchanged?: number;
  skipped: number[];
  /** The names of the tasks that work alone, such as a sync, which were skipped and have not landed since. */
  skippedSolos?: string[];
  /** Units that have landed and that a sweep has listed again. They are taken up a page at a time. */
  redo?: { indexes: number[]; withScript: boolean };
  sweep?: Listing & { rounds: number };
  scripts?: ScriptRun[];
  /** The most slots that it has had, where `--parallel` has been lowered since. */
  slots?: number;
  /** Until the review after the first units is passed: how many those are, and the ones that have landed. */
  canary?: { size: number; units: Unit[] };
  landing?: Landing;
  /** After a red batch: one of this many units at the front of the landing queue is the cause. */
  suspects: number;
  /** The queue was red with this many units, and waits for more, but at most `quietMs` for the next one. */
  redQueue?: { size: number; quietMs: number; isOverdue?: boolean };
  /** The groups, and then the single units, that are still to be tried before any is blamed. */
  trials?: string[][];
  redTrees?: RedTree[];
  /** The session that judges the whole branch at `tip`, and how often that has been sent back. */
  judge?: { session?: string; tip?: string; fixes: number; verdict?: string };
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
