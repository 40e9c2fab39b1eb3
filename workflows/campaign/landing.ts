import { condition } from '@temporalio/workflow';
import { countParallelTime } from '../children/children.ts';
import { parkIfFails } from '../driver/drive.ts';
import type { VerifyInput } from '../protocol/activities.ts';
import type { Feedback, LandedChange, Merged } from '../protocol/campaign.ts';
import type { Landing, Unit } from '../protocol/course.ts';
import { plural } from '../protocol/text.ts';
import { save } from '../reports/outbox.ts';
import { performAs } from '../scheduling/perform.ts';
import { isInterrupted, isPaused, note } from '../state/control.ts';
import { keyOf, markFinished } from '../state/keys.ts';
import { proveTip, roomForFindings } from './proof.ts';
import { indexOf, move, park, sessionOf, unitsIn, type Campaign } from './state.ts';

// The landing queue. All waiting units are verified together, and split in halves only when that is red.

/** How often a conflict or a red result goes back to a unit's agent before the unit is parked. */
const MAX_RETURNS = 3;

type At<Step extends Landing['step']> = Extract<Landing, { step: Step }>;

/** Runs beside the loop. Its steps are keyed, so a run that continues as new takes up the one in flight. */
export async function landUnits(state: Campaign): Promise<never> {
  const mayLand = (): boolean =>
    unitsIn(state, 'landing').length > 0 &&
    !(state.opening ?? state.blocker ?? state.ending) &&
    !isPaused(state) &&
    !isInterrupted(state);
  for (;;) {
    state.landingBusy = false;
    await condition(mayLand);
    state.landingBusy = true;
    await parkIfFails(state, step(state, (state.course.landing ??= nextBatch(state))));
  }
}

function nextBatch(state: Campaign): Landing {
  const waiting = unitsIn(state, 'landing');
  const { suspects } = state.course;
  const batch = suspects > 0 ? waiting.slice(0, Math.ceil(suspects / 2)) : waiting;
  const key = keyOf(state, 'landing');
  markFinished(state, 'landing');
  return { key, step: 'merge', ids: batch.map((unit) => sessionOf(state, unit).id) };
}

function step(state: Campaign, landing: Landing): Promise<void> {
  if (landing.step === 'merge') return merge(state, landing);
  return landing.step === 'verify' ? verify(state, landing) : land(state, landing);
}

async function merge(state: Campaign, { key, ids }: At<'merge'>): Promise<void> {
  const { course, profile } = state;
  const { tip, list } = course;
  const batch = batchOf(state, ids);
  const offers = batch.map((unit) => {
    const { assignment, files = { base: tip, checkpoint: tip } } = unit;
    return { id: sessionOf(state, unit).id, assignment, files };
  });
  const input = { tip, list: list?.hash, offers };
  const { candidate, merged } = await performAs(
    state,
    `${key}-merge`,
    'mergeUnits',
    `merge ${describe(batch)}`,
    input,
  );

  const applied = merged.flatMap((one) => (one.kind === 'applied' ? [one.id] : []));
  const step = profile.verify && candidate !== tip ? 'verify' : 'land';
  course.landing = { key, step, ids: applied, candidate, merged, reds: 0 };
}

async function verify(state: Campaign, landing: At<'verify'>): Promise<void> {
  const { course, profile, grants } = state;
  const { key, ids, candidate, reds } = landing;
  const batch = batchOf(state, ids);
  const input = {
    base: course.tip,
    checkpoint: candidate,
    grants,
    baseline: false,
    landing: termsOf(state, batch),
  };
  const outcome = await performAs(
    state,
    `${key}-verify-${reds}`,
    'verify',
    `verify ${describe(batch)}: ${profile.verify}`,
    input,
  );
  countParallelTime(state, outcome.awakeMs);

  if (outcome.kind === 'passed') {
    if (reds > 0)
      note(
        state,
        `\`${profile.verify}\` is flaky: it failed, then passed on the same tree, ${candidate.slice(0, 12)}.`,
        'warning',
      );
    course.landing = { ...landing, step: 'land', verified: { tests: outcome.tests, flaky: outcome.flaky } };
  } else if (outcome.kind === 'failed' && !outcome.needsRecount && reds < profile.verifyRetries) {
    landing.reds++;
  } else {
    delete course.landing;
    if (outcome.kind !== 'failed') return;
    const [only] = batch;
    course.suspects = batch.length > 1 ? batch.length : 0;
    if (!only || batch.length > 1) return;
    only.recount ||= outcome.needsRecount;
    const text = `Your change cannot land: on the campaign's branch with it, \`${profile.verify}\` ${outcome.how}. Your files now hold that tree. Fix the cause.`;
    sendBack(state, only, `verify ${outcome.how}`, { text, stored: outcome.stored });
  }
}

/** The tests that a sync brings or takes away are no unit's doing. */
function termsOf({ course }: Campaign, batch: Unit[]): VerifyInput['landing'] {
  const [synced] = batch.flatMap(({ assignment }) => (assignment.kind === 'sync' ? assignment.base : []));
  return { origin: synced ?? course.base, isCounted: !!synced || batch.every(({ recount }) => recount) };
}

/** The ref moves by compare-and-swap to the commit that the merge recorded, so a repeat changes nothing. */
async function land(state: Campaign, { key, ids, candidate, merged, verified }: At<'land'>): Promise<void> {
  const { course } = state;
  const batch = batchOf(state, ids);
  if (candidate !== course.tip) {
    // From an earlier snapshot the batch would be merged again, onto a tip that has moved.
    await save(state);
    const example = exampleIn(batch, merged);
    const input = { from: course.tip, to: candidate, ids, room: roomForFindings(state), example };
    const landed = await performAs(state, `${key}-land`, 'land', `land ${describe(batch)}`, input);
    course.notice = landed.notice;
    course.tip = candidate;
    proveTip(state, verified, landed);
  }
  course.suspects = Math.max(0, course.suspects - merged.length);
  delete course.landing;

  for (const unit of batch) {
    if (unit.assignment.kind === 'sync') Object.assign(course, { base: unit.assignment.base, relist: true });
    if (indexOf(unit) === undefined) continue;
    course.landed++;
    course.canary?.units.push(unit);
  }
  move(state, batch, 'landed', (unit) => {
    const one = merged.find(({ id }) => id === unit.session?.id);
    if (one?.kind !== 'applied') return {};
    if (one.isEmpty) return { note: 'It changed nothing.' };
    return one.strayed.length > 0 ? { strayed: one.strayed } : {};
  });
  // Only now, since what they conflict with may be in this very batch.
  for (const one of merged) {
    const [unit] = batchOf(state, [one.id]);
    if (!unit || one.kind !== 'conflict') continue;
    sendBack(state, unit, `conflicts in ${one.paths.join(', ')}`, {
      text: 'Your change conflicts with work that has landed since you began.',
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

function sendBack(state: Campaign, unit: Unit, reason: string, feedback: Feedback): void {
  unit.feedback = feedback;
  if (unit.returns++ < MAX_RETURNS) move(state, [unit], 'pending', () => ({ note: reason }));
  else park(state, unit, `It was sent back ${MAX_RETURNS} times, and still: ${reason}`);
}

function batchOf(state: Campaign, ids: string[]): Unit[] {
  return unitsIn(state, 'landing').filter(({ session }) => session && ids.includes(session.id));
}

function describe(batch: Unit[]): string {
  return batch.length === 1 ? (batch[0]?.name ?? '') : plural(batch.length, 'unit');
}
