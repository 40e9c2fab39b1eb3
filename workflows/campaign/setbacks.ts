// What becomes of a unit that has not landed: back to its agent, to a stronger model, parked, skipped or tried again.
import type { Feedback, LoggedUnit } from '../protocol/campaign.ts';
import type { Unit } from '../protocol/course.ts';
import { oneLine } from '../protocol/text.ts';
import { indexOf, move, newUnit, sessionOf, settingsOf, unitsIn, type Campaign } from './state.ts';

/** How often a conflict or a red result goes back to a unit's agent before the unit is given up. */
const MAX_RETURNS = 3;
const NOTE_LENGTH = 300;

/** The script's try is none of the agent's. */
export function sendBack(state: Campaign, unit: Unit, reason: string, feedback: Feedback): void {
  unit.feedback = feedback;
  if (unit.byScript || unit.returns++ < MAX_RETURNS) requeue(state, unit, reason);
  else giveUp(state, unit, `It was sent back ${MAX_RETURNS} times, and still: ${reason}`);
}

/** Parks the unit, unless `--escalate` has one more try for it. */
export function giveUp(state: Campaign, unit: Unit, reason: string): void {
  const model = settingsOf(state).escalate;
  if (!model || unit.escalated) return park(state, unit, reason);
  unit.feedback ??= {
    text: `The last try did not finish: ${oneLine(reason, NOTE_LENGTH)}\nYou have one more.`,
  };
  Object.assign(unit, { escalated: true, renew: true, returns: MAX_RETURNS });
  requeue(state, unit, `${model} takes over. ${reason}`);
}

export function park(state: Campaign, unit: Unit, note: string): void {
  unit.note = oneLine(note, NOTE_LENGTH);
  move(state, [unit], 'parked', () => ({ note: unit.note, failure: unit.failure }));
}

export function requeue(state: Campaign, unit: Unit, note: string): void {
  move(state, [unit], 'pending', () => ({ note: oneLine(note, NOTE_LENGTH), failure: unit.failure }));
}

/** Gives units their returns and their budget afresh. */
export function retry(state: Campaign, units: Unit[], text: string): void {
  for (const unit of units)
    Object.assign(unit, { returns: 0, renew: true, feedback: unit.feedback ?? { text } });
  move(state, units, 'pending');
}

export function retryForUser(state: Campaign, units: Unit[]): void {
  // The person may have mended something outside the tree.
  delete state.course.redTrees;
  retry(state, units, 'The user asks you to try again.');
}

/** Also skips the units that depend on them. */
export function skip(state: Campaign, units: Unit[], noteOf: (unit: Unit) => string | undefined): void {
  const { course } = state;
  course.skipped.push(...units.flatMap((unit) => indexOf(unit) ?? []));
  const solos = units.filter((unit) => indexOf(unit) === undefined).map(({ name }) => name);
  if (solos.length > 0) course.skippedSolos = [...new Set([...(course.skippedSolos ?? []), ...solos])];
  move(state, units, 'skipped', (unit) => ({ note: noteOf(unit) }));
  if (units.length > 0) skipDependents(state);
}

export function skipDependents(state: Campaign): void {
  const skipped = new Set(state.course.skipped);
  const dependents = unitsIn(state, 'pending').filter(
    ({ session, after }) => !session && after.some((index) => skipped.has(index)),
  );
  skip(state, dependents, () => 'It depends on a unit that was skipped.');
}

/** Takes landed units out of the counts, for more to be done to them. */
export function unland({ course }: Campaign, units: Pick<Unit, 'unchanged'>[]): void {
  course.landed -= units.length;
  course.unchanged = (course.unchanged ?? 0) - units.filter(({ unchanged }) => unchanged).length;
}

/** Brings a landed or skipped unit back into the workflow's state, with the session that it had. */
export function reopen(state: Campaign, logged: LoggedUnit): Unit {
  const { course } = state;
  const { index, session: id } = logged;
  const unit: Unit = { ...newUnit(index, logged), startsOver: logged.state === 'landed' };
  if (id) unit.session = { id, ordinal: Number(id.split('-').at(-1)) };
  sessionOf(state, unit);
  if (logged.state === 'landed') unland(state, [logged]);
  if (logged.state === 'landed' && !logged.unchanged) unit.hasChanged = true;
  course.skipped = course.skipped.filter((other) => other !== index);
  if (course.canary) course.canary.units = course.canary.units.filter((other) => indexOf(other) !== index);
  if (course.stage !== 'plan' && course.stage !== 'before') course.stage = 'units';
  return unit;
}
