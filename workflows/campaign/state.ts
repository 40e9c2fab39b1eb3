import { unopenedProfile } from '../driver/opening.ts';
import type { RequestDraft } from '../protocol/activities.ts';
import type {
  Assignment,
  Brief,
  CampaignProfile,
  Feedback,
  Merged,
  UnitChange,
  UnitList,
  UnitState,
} from '../protocol/campaign.ts';
import type { Launch } from '../protocol/session.ts';
import { oneLine } from '../protocol/text.ts';
import type { Progress } from '../reports/status.ts';
import { type Control, emit, newControl } from '../state/control.ts';

const NOTE_LENGTH = 200;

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
}

/** The units that are being landed together. */
export type Landing = { key: string; ids: string[] } & (
  | { step: 'merge' }
  | { step: 'verify'; candidate: string; merged: Merged[]; reds: number }
  | { step: 'land'; candidate: string; merged: Merged[] }
);

export type Stage = 'plan' | 'before' | 'units' | 'after' | 'review' | 'finish';

/** How far the campaign has come. It is shelved when the campaign ends, so that it can be continued. */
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
  /** This many units at the front of the landing queue hold a culprit. */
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
}

export interface Campaign extends Control {
  /** What is to be done before the campaign can take its course. */
  opening?:
    | { step: 'open'; input: unknown }
    | { step: 'unshelve' | 'workspace' | 'setup' }
    | { step: 'baseline'; reds: number };
  course: Course;
  /** A landing activity is in flight in this run. */
  landingBusy: boolean;
}

export function newCampaign(start: unknown): Campaign {
  const { profile, resume }: Partial<Launch> = 'profile' in Object(start) ? (start as Launch) : {};
  const state: Campaign = {
    ...newControl(profile ?? unopenedProfile(start), resume?.record),
    opening: profile ? { step: resume ? 'unshelve' : 'workspace' } : { step: 'open', input: start },
    course: {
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
    },
    landingBusy: false,
  };
  if (profile) emit(state, { type: 'started', task: profile.task });
  return state;
}

export function settingsOf({ profile }: Campaign): CampaignProfile {
  return profile.campaign ?? { parallel: 1, before: false, after: false };
}

export function progress(state: Campaign): Progress {
  const { course, spending, profile, activeMs } = state;
  const listed = course.units.filter(({ assignment }) => assignment.kind === 'listed');
  const count = (...states: Unit['state'][]): number =>
    listed.filter((unit) => states.includes(unit.state)).length;
  const { landed } = course;
  const total = (course.list ?? profile.campaign?.list)?.total ?? 0;
  const [parked, skipped] = [count('parked'), course.skipped.length];
  const left = total - landed - parked - skipped;
  return {
    steps: spending.own.steps,
    mode: profile.mode,
    plan: [],
    base: course.base || undefined,
    checkpoint: course.tip || undefined,
    notice: course.notice,
    units: { total, landed, running: count('running', 'landing'), parked, skipped },
    secondsLeft:
      landed > 0 && left > 0 ? Math.round((activeMs / 1000 / (landed + parked)) * left) : undefined,
  };
}

export function unitsIn({ course }: Campaign, ...states: Unit['state'][]): Unit[] {
  return course.units.filter((unit) => states.includes(unit.state));
}

export function indexOf({ assignment }: Unit): number | undefined {
  return assignment.kind === 'listed' ? assignment.index : undefined;
}

/** Adds a task that works alone. */
export function addSolo(
  { course }: Campaign,
  name: string,
  assignment: Assignment,
  more: Partial<Unit> = {},
): Unit {
  const unit: Unit = { name, assignment, after: [], state: 'pending', returns: 0, ...more };
  course.units.unshift(unit);
  return unit;
}

/** A unit's session id, which it is given when it first needs one. */
export function sessionOf(state: Campaign, unit: Unit): NonNullable<Unit['session']> {
  if (!unit.session) {
    const ordinal = ++state.counters.children;
    const { kind } = unit.assignment;
    unit.session = { id: `${state.ref.id}.${kind === 'listed' ? 'unit' : kind}-${ordinal}`, ordinal };
  }
  return unit.session;
}

/** Moves units on, and logs it. The log, not the workflow, remembers the ones that are finished. */
export function move(
  state: Campaign,
  units: Unit[],
  to: Exclude<UnitState, 'waiting'>,
  details: (unit: Unit) => Partial<UnitChange> = () => ({}),
): void {
  if (units.length === 0) return;
  const { course } = state;
  for (const unit of units) {
    if (to !== 'running') delete unit.slot;
    if (to !== 'landed' && to !== 'skipped') unit.state = to;
  }
  const others = course.units.filter((unit) => !units.includes(unit));
  if (to === 'landed' || to === 'skipped') course.units = others;
  // Units land in the order in which they finish, and those that are sent back go first.
  if (to === 'landing') course.units = [...others, ...units];
  if (to === 'pending') course.units = [...units, ...others];
  const changes = units.map((unit) => ({
    index: indexOf(unit),
    name: unit.name,
    session: unit.session?.id,
    ...details(unit),
  }));
  emit(state, { type: 'units', state: to, units: changes });
}

export function park(state: Campaign, unit: Unit, note: string): void {
  unit.note = oneLine(note, NOTE_LENGTH);
  move(state, [unit], 'parked', () => ({ note: unit.note }));
}
