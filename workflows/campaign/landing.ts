import { condition } from '@temporalio/workflow';
import { countParallelTime } from '../children/children.ts';
import { parkIfFails } from '../driver/drive.ts';
import type { VerifyInput } from '../protocol/activities.ts';
import type { LandedChange, Merged, UnitChange } from '../protocol/campaign.ts';
import type { Landing, Unit } from '../protocol/course.ts';
import { someOf } from '../protocol/text.ts';
import { save } from '../reports/outbox.ts';
import { performAs } from '../scheduling/perform.ts';
import { note } from '../state/control.ts';
import { nextBatch, takeRed, waitForMore } from './batches.ts';
import { proveTip, recheckTip, roomForFindings } from './proof.ts';
import { sendBack } from './setbacks.ts';
import {
  describeUnits,
  hasChoice,
  indexOf,
  isHeldUp,
  move,
  sessionOf,
  unitsIn,
  type Campaign,
} from './state.ts';

// The landing queue: merge a batch, verify it, move the branch. `batches.ts` chooses the batches.

const RED_TREES_KEPT = 100;
const NAMES_LISTED = 20;

type At<Step extends Landing['step']> = Extract<Landing, { step: Step }>;

/** Runs beside the loop. Its steps are keyed, so a run that continues as new takes up the one in flight. */
export async function landUnits(state: Campaign): Promise<never> {
  const mayLand = (): boolean =>
    unitsIn(state, 'landing').length > 0 &&
    !isHeldUp(state) &&
    (!hasChoice(state) || state.course.landing?.step === 'land');
  for (;;) {
    state.landingBusy = false;
    await condition(mayLand);
    if (!state.course.landing && (await waitForMore(state, () => !mayLand()))) continue;
    if (!mayLand()) continue;
    state.landingBusy = true;
    await parkIfFails(state, step(state));
  }
}

export function verifyKey({ key, reds }: At<'verify'>): string {
  return `${key}-verify-${reds}`;
}

async function step(state: Campaign): Promise<void> {
  const landing = (state.course.landing ??= await nextBatch(state));
  if (landing.step === 'merge') return merge(state, landing);
  return landing.step === 'verify' ? verify(state, landing) : land(state, landing);
}

async function merge(state: Campaign, { key, ids, purpose }: At<'merge'>): Promise<void> {
  const { course, profile } = state;
  const { tip, list } = course;
  const batch = batchOf(state, ids);
  const offers = batch.map((unit) => {
    const { assignment, byScript, files = { base: tip, checkpoint: tip } } = unit;
    return { id: sessionOf(state, unit).id, assignment, files, byScript: byScript && true };
  });
  const input = { tip, list: list?.hash, offers };
  const { candidate, tree, merged } = await performAs(
    state,
    `${key}-merge`,
    'mergeUnits',
    `merge ${describeUnits(batch)}`,
    input,
  );

  const applied = merged.flatMap((one) => (one.kind === 'applied' ? [one.id] : []));
  const step = profile.verify && candidate !== tip ? 'verify' : 'land';
  course.landing = { key, step, purpose, ids: applied, candidate, tree, merged, reds: 0 };
  // Without one of its units, it is another group.
  if (purpose === 'group' && applied.length < ids.length) delete course.landing;
}

async function verify(state: Campaign, landing: At<'verify'>): Promise<void> {
  const { course, profile, grants } = state;
  const { ids, purpose, candidate, tree = candidate, reds } = landing;
  const batch = batchOf(state, ids);
  const trial = { purpose, offered: landing.merged.length };
  const terms = termsOf(state, batch);
  const known = course.redTrees?.find((red) => red.tree === tree && !(red.needsRecount && terms.isCounted));
  if (known) {
    delete course.landing;
    return takeRed(state, trial, batch, known, 0);
  }
  const input = { base: course.tip, checkpoint: candidate, grants, baseline: false, landing: terms };
  const summary = `verify ${describeUnits(batch)}: ${profile.verify}`;
  const outcome = await performAs(state, verifyKey(landing), 'verify', summary, input);
  countParallelTime(state, outcome.awakeMs);

  if (outcome.kind === 'passed') {
    if (reds > 0)
      note(
        state,
        `\`${profile.verify}\` is flaky: it failed, then passed on the same tree, ${candidate.slice(0, 12)}.`,
        'warning',
      );
    course.landing = { ...landing, step: 'land', verified: { tests: outcome.tests, flaky: outcome.flaky } };
    return;
  }
  if (outcome.kind === 'failed' && !outcome.needsRecount && landing.reds++ < profile.verifyRetries) return;
  delete course.landing;
  if (outcome.kind !== 'failed') return;

  const { how, gist, stored, needsRecount, awakeMs } = outcome;
  const red = { tree, how, gist, stored, needsRecount };
  course.redTrees = [...(course.redTrees ?? []), red].slice(-RED_TREES_KEPT);
  if (needsRecount && purpose === 'group') {
    const names = someOf(
      batch.map(({ name }) => name),
      NAMES_LISTED,
    );
    const text = `${names} pass only together, but \`${profile.verify}\` then ${how}, so they do not land.`;
    note(state, `${text}\n${outcome.preview}`, 'warning');
  }
  takeRed(state, trial, batch, red, awakeMs);
}

/** The tests that a sync brings or takes away are no unit's doing. */
function termsOf({ course }: Campaign, batch: Unit[]): NonNullable<VerifyInput['landing']> {
  const [synced] = batch.flatMap(({ assignment }) => (assignment.kind === 'sync' ? assignment.base : []));
  const isCounted = !!synced || batch.every(({ recount }) => recount);
  const { names, more } = namesOf(batch);
  return { origin: synced ?? course.base, isCounted, units: names, moreUnits: more };
}

/** The ref moves by compare-and-swap to the commit that the merge recorded, so a repeat changes nothing. */
async function land(
  state: Campaign,
  { key, ids, purpose, candidate, merged, verified, isOutdated }: At<'land'>,
): Promise<void> {
  const { course } = state;
  const batch = batchOf(state, ids);
  if (candidate !== course.tip) {
    // From an earlier snapshot the batch would be merged again, onto a tip that has moved.
    await save(state);
    const byAgents = batch.filter(({ byScript }) => !byScript).map((unit) => sessionOf(state, unit).id);
    const stored = batch.flatMap(({ byScript }) => byScript?.findings ?? []);
    const input = {
      from: course.tip,
      to: candidate,
      ids: byAgents,
      stored,
      room: roomForFindings(state),
      example: exampleIn(batch, merged),
    };
    const landed = await performAs(state, `${key}-land`, 'land', `land ${describeUnits(batch)}`, input);
    course.notice = landed.notice;
    course.tip = candidate;
    proveTip(state, verified, landed);
    if (isOutdated) recheckTip(state);
  }
  course.suspects = Math.max(0, course.suspects - merged.length);
  delete course.landing;
  delete course.redQueue;
  delete course.trials;

  const outcomeOf = (unit: Unit): Merged | undefined => merged.find(({ id }) => id === unit.session?.id);
  for (const unit of batch) count(state, unit, outcomeOf(unit));
  move(state, batch, 'landed', (unit) => {
    const others = purpose === 'group' ? namesOf(batch.filter((other) => other !== unit)) : undefined;
    return {
      ...describeLanded(unit, outcomeOf(unit)),
      landedWith: others?.names,
      moreLandedWith: others?.more,
    };
  });
  // Only now, since what they conflict with may be in this very batch.
  for (const one of merged) {
    const [unit] = batchOf(state, [one.id]);
    if (!unit || one.kind !== 'conflict') continue;
    const others = one.others?.length ? someOf(one.others, NAMES_LISTED) : undefined;
    delete unit.failure;
    sendBack(state, unit, `conflicts ${others ? `with ${others} ` : ''}in ${one.paths.join(', ')}`, {
      text: `${unit.byScript ? "The script's" : 'Your'} change conflicts with work that has landed since it began${others ? `: that of ${others}` : ''}.`,
    });
  }
}

/** For the campaign's notes: the change of a listed unit, and if possible of one that kept to its own files. */
function exampleIn(batch: Unit[], merged: Merged[]): LandedChange | undefined {
  const changes = merged.flatMap((one) => (one.kind === 'applied' && !one.isEmpty ? [one] : []));
  const unit = changes
    .sort((a, b) => a.strayed.length - b.strayed.length)
    .flatMap(({ id }) => batch.filter(({ session }) => session?.id === id))
    .find(({ assignment }) => assignment.kind === 'listed');
  return unit?.files && { name: unit.name, base: unit.files.base, commit: unit.files.checkpoint };
}

function count({ course }: Campaign, unit: Unit, merged: Merged | undefined): void {
  if (unit.assignment.kind === 'sync') Object.assign(course, { base: unit.assignment.base, relist: true });
  if (indexOf(unit) === undefined) {
    course.skippedSolos = course.skippedSolos?.filter((name) => name !== unit.name);
    return;
  }
  unit.unchanged = describeLanded(unit, merged).unchanged;
  unit.hasChanged = !unit.unchanged;
  course.landed++;
  if (unit.unchanged) course.unchanged = (course.unchanged ?? 0) + 1;
  course.canary?.units.push(unit);
}

function describeLanded({ hasChanged }: Unit, merged: Merged | undefined): Partial<UnitChange> {
  if (merged?.kind !== 'applied') return {};
  if (merged.isEmpty && hasChanged) return { note: 'Its earlier change stands, and it added nothing.' };
  if (merged.isEmpty) return { unchanged: true, note: 'It changed nothing.' };
  return merged.strayed.length > 0 ? { strayed: merged.strayed } : {};
}

/** A group may hold parked units. */
function batchOf(state: Campaign, ids: string[]): Unit[] {
  return unitsIn(state, 'landing', 'parked').filter(({ session }) => session && ids.includes(session.id));
}

function namesOf(units: Unit[]): { names: string[]; more?: number } {
  const more = units.length - NAMES_LISTED;
  return { names: units.slice(0, NAMES_LISTED).map(({ name }) => name), more: more > 0 ? more : undefined };
}
