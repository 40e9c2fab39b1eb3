import { unopenedControl } from '../driver/opening.ts';
import type { Assignment, CampaignProfile, ListedUnit, UnitChange, UnitState } from '../protocol/campaign.ts';
import { newCourse, type Course, type Opening, type Unit } from '../protocol/course.ts';
import type { Launch, Snapshot } from '../protocol/session.ts';
import { plural } from '../protocol/text.ts';
import type { Progress } from '../reports/status.ts';
import { emit, isInterrupted, isPaused, newControl, type Control } from '../state/control.ts';
import { renewKeys } from '../state/keys.ts';
import { restore, snapshotOf } from '../state/snapshot.ts';

export interface Campaign extends Control {
  opening?: Opening;
  course: Course;
  /** A landing activity is in flight in this run. */
  landingBusy: boolean;
  /** The slots in which a script's activity is in flight in this run. */
  busySlots?: number[];
}

export function newCampaign(start: unknown): Campaign {
  const { profile, resume }: Partial<Launch> = 'profile' in Object(start) ? (start as Launch) : {};
  const control = profile ? newControl(profile, resume?.record) : unopenedControl(start);
  const state: Campaign = { ...control, course: newCourse(), landingBusy: false };
  if (!profile) state.opening = { step: 'open', input: start };
  else if (!resume?.snapshot) state.opening = { step: resume ? 'unshelve' : 'workspace' };
  else {
    restore(state, resume.snapshot);
    // The units that are next may differ from those that were next then, so what was recorded since must not be found.
    // Before the first unit and after the last, the keys stay, and lead to a check that is still running.
    const { units, listed, list } = state.course;
    if (!state.opening && (units.length > 0 || listed < (list?.total ?? 0))) renewKeys(state);
  }
  if (profile) emit(state, { type: 'started', task: profile.task });
  return state;
}

/** Units at the end of the page that have not started are left out, to be listed again. They are most of the state. */
export function snapshot(state: Campaign): Snapshot {
  const { units, listed } = state.course;
  const untouched = new Set(
    units.filter((unit) => !hasStarted(unit) && unit.after.length === 0).map(indexOf),
  );
  let kept = listed;
  while (untouched.has(kept - 1)) kept--;
  const course = {
    ...state.course,
    listed: kept,
    units: units.filter((unit) => (indexOf(unit) ?? -1) < kept),
  };
  return snapshotOf({ ...state, course });
}

export function settingsOf({ profile }: Campaign): CampaignProfile {
  return profile.campaign ?? { parallel: 1, before: false, after: false };
}

export function progress(state: Campaign): Progress {
  const { course, spending, profile, activeMs } = state;
  const listed = course.units.filter(({ assignment }) => assignment.kind === 'listed');
  const count = (...states: Unit['state'][]): number =>
    listed.filter((unit) => states.includes(unit.state)).length;
  const { landed, unchanged = 0 } = course;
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
    proof: course.proof,
    units: { total, landed, unchanged, running: count('running', 'landing'), parked, skipped },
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

export function hasStarted({ session, state }: Unit): boolean {
  return session !== undefined || state !== 'pending';
}

export function newUnit(index: number, { name, after }: ListedUnit): Unit {
  return { name, after, assignment: { kind: 'listed', index }, state: 'pending', returns: 0 };
}

/** Whether a person has ordered a retry, a skip or new settings. The landing queue then starts nothing new. */
export function hasChoice({ orders }: Campaign): boolean {
  return (orders.retry ?? orders.skip ?? orders.configure) !== undefined;
}

/** Such an order waits for the landing step in flight, and for a move of the branch that has been decided. */
export function mayChoose(state: Campaign): boolean {
  const isMoving = state.course.landing?.step === 'land' && !isHeldUp(state);
  return hasChoice(state) && !state.landingBusy && !isMoving;
}

/** Whether the work beside the loop may start nothing new. */
export function isHeldUp(state: Campaign): boolean {
  return (
    (state.opening ?? state.blocker ?? state.ending) !== undefined || isPaused(state) || isInterrupted(state)
  );
}

export function describeUnits(units: Unit[]): string {
  return units.length === 1 ? (units[0]?.name ?? '') : plural(units.length, 'unit');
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

/** Changes the state of units, and logs it. Finished ones leave the workflow's state: only the log has them. */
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
    delete unit.doubt;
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
    // A unit that only the script has worked on has an id, but no session under it.
    session: unit.scripted && !unit.session?.spec ? undefined : unit.session?.id,
    byScript: unit.byScript && true,
    escalated: unit.escalated,
    ...details(unit),
  }));
  emit(state, { type: 'units', state: to, units: changes });
}
