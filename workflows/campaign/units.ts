import { startChildSession } from '../children/children.ts';
import { PARENT_GONE } from '../protocol/children.ts';
import type { Unit } from '../protocol/course.ts';
import type { Budget } from '../protocol/options.ts';
import { hasEnded } from '../protocol/status.ts';
import { hasRoom } from '../requests/budget.ts';
import { perform } from '../scheduling/perform.ts';
import type { Child } from '../state/control.ts';
import { takeUpRedo } from './sweep.ts';
import { needsScript, queueScript } from './scripts.ts';
import { giveUp, park, skip, skipDependents } from './setbacks.ts';
import {
  hasStarted,
  indexOf,
  mayChoose,
  move,
  newUnit,
  sessionOf,
  settingsOf,
  unitsIn,
  type Campaign,
} from './state.ts';

// Starts units in free slots, and takes in those that have finished.

/** These bound the workflow's state. Past them something is wrong with the task, and more units will not help. */
const MAX_PARKED = 50;
const MAX_WAITING = 20;
/** A slow verify holds new units back, since work on an old tip is more likely to conflict. */
export const MAX_LANDING = 100;
const MAX_SCRIPTED_AT_ONCE = 25;

const UNIT_SHARE = { ofAverage: 5, atLeastUsd: 2, ofTotal: 0.5 };
const UNIT_STEPS = 200;
const UNIT_TOKENS = 5_000_000;

/** Moves each unit whose session has ended on, and frees the slots that units have left. */
export function collect(state: Campaign): void {
  for (const [unit, { news }] of running(state)) {
    if (news.vacated && state.children[news.id]?.slot === null) delete unit.slot;
    if (!hasEnded(news.state)) continue;
    delete state.children[news.id];
    const unanswered = state.following?.unanswered;
    if (
      unanswered &&
      news.state === 'done' &&
      news.result &&
      (unit.assignment.kind === 'follow-up' || !unanswered.answer)
    )
      unanswered.answer = { text: news.result.text, stored: news.result.stored };
    const { afterwards } = unit;
    delete unit.afterwards;
    if (afterwards === 'skip') skip(state, [unit], () => 'It was skipped while it ran.');
    else if (news.state === 'done' && unit.assignment.kind === 'plan') move(state, [unit], 'landed');
    else if (news.state === 'done' && news.result?.files)
      move(state, [Object.assign(unit, { files: news.result.files, feedback: undefined })], 'landing');
    else if (
      afterwards === 'restart' ||
      state.stopping !== undefined ||
      news.result?.text === PARENT_GONE ||
      (news.state === 'failed' && unit.budgetThen !== JSON.stringify(state.budget))
    )
      move(state, [unit], 'pending');
    else if (news.state === 'failed') giveUp(state, unit, news.result?.text ?? '');
    else park(state, unit, news.result?.text ?? '');
  }
}

/** Does the next thing that puts a slot to use, and returns whether there was any. */
export async function dispatch(state: Campaign): Promise<boolean> {
  const returning = running(state).find(([unit, { news }]) => unit.slot === undefined && news.wantsSlot);
  const unit = returning?.[0] ?? (hasRoom(state) ? nextUnit(state) : undefined);
  if (!unit) return listMore(state);
  const slot = freeSlot(state);
  if (slot === undefined) return evict(state);
  if (returning) await moveToSlot(state, ...returning, slot);
  else if (needsScript(state, unit)) queueScript(state, unitsForScript(state), slot);
  else await start(state, unit, slot);
  return true;
}

/** Returns a test for whether `collect` or `dispatch` may have something new to do. */
export function hasNews(state: Campaign): () => boolean {
  const picture = (): string => {
    const children = running(state).map(([, { news }]) => [news.state, news.vacated, news.wantsSlot]);
    const { orders, course, blocker, stopping } = state;
    const landing = unitsIn(state, 'landing').length;
    return JSON.stringify([
      children,
      landing,
      course.scripts?.length,
      unitsIn(state, 'pending').length,
      course.tip,
      hasRoom(state),
      orders.messages.length,
      !blocker,
      stopping,
    ]);
  };
  const before = picture();
  const unread = (): boolean =>
    state.orders.messages.length > 0 ||
    mayChoose(state) ||
    running(state).some(([, { news }]) => hasEnded(news.state));
  return () => unread() || picture() !== before;
}

/** The unit that may start next, if the slots and the budget allow. */
export function nextUnit(state: Campaign): Unit | undefined {
  const solo = state.course.units.find((unit) => indexOf(unit) === undefined);
  if (solo) return solo.state === 'pending' ? solo : undefined;
  return startableUnits(state)[0];
}

/** Whether more units will reach the landing queue with no help from a person. */
export function expectsMore(state: Campaign): boolean {
  const isWorking = ({ session }: Unit): boolean =>
    (state.children[session?.id ?? '']?.news.state ?? 'running') !== 'waiting';
  if (unitsIn(state, 'running').some(isWorking)) return true;
  return hasRoom(state) && (nextUnit(state) !== undefined || hasUnlisted(state));
}

function startableUnits(state: Campaign): Unit[] {
  const { course, orders } = state;
  const isOpen = !orders.sync && admitsMore(state);
  const isReady = ({ after }: Unit): boolean =>
    after.length === 0 || !course.units.some((other) => after.includes(indexOf(other) ?? -1));
  return unitsIn(state, 'pending').filter((unit) => (isOpen || unit.session !== undefined) && isReady(unit));
}

/** One slot's share of the units that wait for the script. */
function unitsForScript(state: Campaign): Unit[] {
  const waiting = startableUnits(state).filter((unit) => needsScript(state, unit));
  const share = Math.ceil(waiting.length / settingsOf(state).parallel);
  return waiting.slice(0, Math.max(1, Math.min(share, MAX_SCRIPTED_AT_ONCE, roomInCanary(state))));
}

/** No unit can drain the budget: each gets a generous share of it, and never more than half. */
export function unitBudget({ usd, tokens, steps }: Budget, total: number, maxUsdPerUnit?: number): Budget {
  const share = (all: number, atLeast: number): number =>
    Math.min(all * UNIT_SHARE.ofTotal, Math.max(atLeast, (all / total) * UNIT_SHARE.ofAverage));
  if (total < 2) return { usd: maxUsdPerUnit };
  return {
    usd: maxUsdPerUnit ?? (usd === undefined ? undefined : share(usd, UNIT_SHARE.atLeastUsd)),
    tokens: tokens === undefined ? undefined : Math.ceil(share(tokens, UNIT_TOKENS)),
    steps: steps === undefined ? undefined : Math.ceil(share(steps, UNIT_STEPS)),
  };
}

export function running(state: Campaign): [Unit, Child][] {
  return unitsIn(state, 'running').flatMap((unit) => {
    const child = unit.session && state.children[unit.session.id];
    return child ? [[unit, child]] : [];
  });
}

function admitsMore(state: Campaign): boolean {
  const { course } = state;
  return (
    course.stage === 'units' &&
    !course.relist &&
    roomInCanary(state) > 0 &&
    unitsIn(state, 'parked').length < MAX_PARKED &&
    unitsIn(state, 'landing').length < MAX_LANDING
  );
}

function roomInCanary({ course }: Campaign): number {
  return course.canary
    ? course.canary.size - course.units.filter(hasStarted).length - course.landed
    : Infinity;
}

function hasUnlisted(state: Campaign): boolean {
  const { list, listed, redo, units } = state.course;
  const isAlone = units.some((unit) => indexOf(unit) === undefined);
  return (
    (redo !== undefined || listed < (list?.total ?? 0)) && admitsMore(state) && !state.orders.sync && !isAlone
  );
}

/** The workflow holds only a page of the list at a time. */
async function listMore(state: Campaign): Promise<boolean> {
  const { course } = state;
  const { list, listed: from, redo } = course;
  if (!list || !hasUnlisted(state) || nextUnit(state)) return false;
  if (redo) await takeUpRedo(state, redo);
  else {
    const { units } = await perform(
      state,
      'listUnits',
      `list units from ${from + 1}`,
      { list: list.hash, from },
      { subject: from },
    );
    const skipped = new Set(course.skipped);
    const page = units.map((unit) => newUnit(course.listed++, unit));
    course.units.push(...page.filter((unit) => !skipped.has(indexOf(unit) ?? -1)));
    skipDependents(state);
  }
  return true;
}

function freeSlot(state: Campaign): number | undefined {
  const taken = new Set(state.course.units.map(({ slot }) => slot));
  return Array.from({ length: settingsOf(state).parallel }, (_, index) => index + 1).find(
    (slot) => !taken.has(slot),
  );
}

/** Asks a unit that waits for a person to give up its slot. One that has a fault keeps it: the next would too. */
function evict(state: Campaign): boolean {
  const units = running(state);
  if (units.filter(([, child]) => child.slot === null).length >= MAX_WAITING) return false;
  if (units.some(([unit, child]) => child.slot === null && unit.slot !== undefined)) return false;
  const [, waiting] =
    units.find(
      ([, { news, slot }]) =>
        slot !== null && news.requests.some(({ session, kind }) => session === news.id && kind !== 'fault'),
    ) ?? [];
  if (waiting) waiting.slot = null;
  return waiting !== undefined;
}

async function moveToSlot(state: Campaign, unit: Unit, child: Child, slot: number): Promise<void> {
  const session = sessionOf(state, unit);
  const { spec, workspace } = await perform(
    state,
    'moveUnit',
    `move ${unit.name} to slot ${slot}`,
    {
      spec: session.spec ?? '',
      slot,
    },
    { subject: `${session.ordinal}-${slot}` },
  );
  unit.slot = slot;
  child.slot = { spec, workspace };
  child.news = { ...child.news, vacated: false, wantsSlot: false };
}

async function start(state: Campaign, unit: Unit, slot: number): Promise<void> {
  const { course, budget } = state;
  const { assignment, files, feedback, startsOver, escalated, said, renew = false } = unit;
  const session = sessionOf(state, unit);
  const isListed = assignment.kind === 'listed';
  const { launch } = await perform(
    state,
    'briefUnit',
    `brief ${unit.name}`,
    {
      id: session.id,
      assignment,
      list: course.list?.hash,
      slot,
      origin: course.base,
      tip: course.tip,
      recount: unit.recount,
      ...{ files, startsOver, escalated, said },
      advice: course.advice,
      feedback,
      budget: isListed ? unitBudget(budget, course.list?.total ?? 1, settingsOf(state).maxUsdPerUnit) : {},
      renew,
    },
    { subject: `${session.ordinal}-${slot}` },
  );
  session.spec = launch.profile.spec;
  unit.slot = slot;
  unit.budgetThen = JSON.stringify(budget);
  delete course.unheard;
  for (const name of ['feedback', 'renew', 'startsOver', 'said', 'byScript', 'failure'] as const)
    delete unit[name];
  // Before the start is awaited, so that no snapshot has the child without its unit.
  const started = startChildSession(state, session, launch);
  move(state, [unit], 'running');
  await started;
}
