// Which units the landing queue tries together next, and what a red result says about them.
//
// 1. The whole queue. While that is red and more units are on their way, it waits, since they may be what is missing.
// 2. Halves of it, until each unit has landed or is red alone.
// 3. Groups of the red ones, with the parked and those that have come since.
// 4. Each that is left, alone, for the failure that goes back to its agent.
import { condition } from '@temporalio/workflow';
import type { Landing, Purpose, RedTree, Unit } from '../protocol/course.ts';
import { performAs } from '../scheduling/perform.ts';
import { keyOf, markFinished } from '../state/keys.ts';
import { sendBack } from './setbacks.ts';
import { indexOf, sessionOf, unitsIn, type Campaign } from './state.ts';
import { expectsMore, MAX_LANDING } from './units.ts';

/** How long a red queue waits for its next unit: a few runs of verify, within these bounds. */
const QUIET = { runs: 3, leastMs: 20_000, mostMs: 300_000 };
/** Up to this many red units, each is left out of a group in turn. Up to half as many, each pair is tried too. */
const FEW = 8;
const MAX_GROUPS = 40;

/** Waits until the queue has doubled, no more units are coming, or none has come for a while. Returns whether it has waited. */
export async function waitForMore(state: Campaign, orUntil: () => boolean): Promise<boolean> {
  const { redQueue } = state.course;
  const size = (): number => unitsIn(state, 'landing').length;
  if (
    !redQueue ||
    redQueue.isOverdue ||
    size() >= Math.min(2 * redQueue.size, MAX_LANDING) ||
    !expectsMore(state)
  )
    return false;
  const before = size();
  const isWoken = (): boolean => size() !== before || !expectsMore(state) || orUntil();
  redQueue.isOverdue = !(await condition(isWoken, redQueue.quietMs, { summary: 'more units' }));
  return true;
}

export async function nextBatch(state: Campaign): Promise<Landing> {
  const key = keyOf(state, 'landing');
  const { purpose, ids } = await chooseUnits(state, key);
  markFinished(state, 'landing');
  return { key, step: 'merge', purpose, ids };
}

async function chooseUnits(state: Campaign, key: string): Promise<{ purpose: Purpose; ids: string[] }> {
  const { course } = state;
  const queue = unitsIn(state, 'landing');
  const idsOf = (units: Unit[]): string[] => units.map((unit) => sessionOf(state, unit).id);
  const [suspects, red] = [
    queue.filter(({ doubt }) => doubt === 'suspect'),
    queue.filter(({ doubt }) => doubt === 'red'),
  ];
  if (suspects.length > 0)
    return {
      purpose: 'sift',
      ids: idsOf(course.suspects > 0 ? suspects.slice(0, Math.ceil(course.suspects / 2)) : suspects),
    };
  course.suspects = 0;
  if (red.length === 0) return { purpose: 'queue', ids: idsOf(queue) };

  if (!course.trials?.length)
    course.trials = [...(await planGroups(state, red, key)), ...red.map((unit) => [unit])].map(idsOf);
  const ids = course.trials.shift() ?? [];
  return { purpose: ids.length > 1 ? 'group' : 'verdict', ids };
}

/** The likeliest first. There are too many groups to try all, so units whose failures name each other lead the way. */
async function planGroups(state: Campaign, red: Unit[], key: string): Promise<Unit[][]> {
  const isListed = (unit: Unit): boolean => indexOf(unit) !== undefined;
  const all = [...red, ...unitsIn(state, 'parked').filter(({ failure }) => failure)].filter(isListed);
  const units = all.map(({ name, failure }) => ({ name, stored: failure?.stored }));
  const { groups } =
    all.length > 2
      ? await performAs(state, `${key}-relate`, 'relateUnits', 'find units that need each other', { units })
      : { groups: [] };
  const candidates = [
    unitsIn(state, 'landing').filter(isListed),
    all,
    ...groups.map((group) => all.filter((_, place) => group.includes(place))),
    red,
    ...(all.length <= FEW ? all.map((left) => all.filter((unit) => unit !== left)) : []),
    ...(all.length <= FEW / 2
      ? all.flatMap((first, place) => all.slice(place + 1).map((second) => [first, second]))
      : []),
  ].filter((group) => group.length > 1 && group.some((unit) => red.includes(unit)));
  const distinct = new Map(candidates.map((group) => [group.map(indexOf).join(), group]));
  return [...distinct.values()].slice(0, MAX_GROUPS);
}

/** `verifyMs` is how long the run took. */
export function takeRed(
  state: Campaign,
  { purpose, offered }: { purpose?: Purpose; offered: number },
  batch: Unit[],
  red: RedTree,
  verifyMs: number,
): void {
  const { course } = state;
  const [first] = batch;
  if (purpose === 'group' || !first) return;
  if (red.needsRecount) {
    // More units would not change that it tests less, and the one that did it has to answer for it.
    suspect(state, batch);
    if (batch.length === 1) blame(state, Object.assign(first, { recount: true }), red);
    return;
  }
  if (purpose === 'verdict') return blame(state, first, red);
  const hasMore = expectsMore(state) || unitsIn(state, 'landing').length > offered;
  if (purpose === 'queue' && hasMore && offered < MAX_LANDING && !course.redQueue?.isOverdue) {
    const quietMs = Math.min(Math.max(QUIET.runs * verifyMs, QUIET.leastMs), QUIET.mostMs);
    course.redQueue = { size: offered, quietMs };
    return;
  }
  suspect(state, batch);
  if (batch.length === 1) Object.assign(first, { doubt: 'red', failure: failureOf(state, red) });
}

/** One of these units is the cause. */
function suspect({ course }: Campaign, batch: Unit[]): void {
  delete course.redQueue;
  course.suspects = batch.length > 1 ? batch.length : 0;
  for (const unit of batch) unit.doubt = 'suspect';
}

function blame(state: Campaign, unit: Unit, red: RedTree): void {
  const { how, gist, stored } = red;
  unit.failure = failureOf(state, red);
  const text = `${unit.byScript ? "The script's" : 'Your'} change cannot land: on the campaign's branch with it, \`${state.profile.verify}\` ${how}. Your files now hold that tree. Fix the cause.`;
  sendBack(state, unit, `verify ${how}${gist ? `: ${gist}` : ''}`, { text, stored });
}

function failureOf({ profile }: Campaign, { stored }: RedTree): Unit['failure'] {
  return { command: profile.verify ?? '', stored };
}
