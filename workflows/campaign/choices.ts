// What a person can tell a campaign at any time: retry these units, skip those, change a setting.
import { condition } from '@temporalio/workflow';
import { applyConfiguration } from '../driver/configure.ts';
import type { LoggedUnit } from '../protocol/campaign.ts';
import { COMMAND_SETTINGS } from '../protocol/configuration.ts';
import type { Unit } from '../protocol/course.ts';
import { flagOf } from '../protocol/setting-changes.ts';
import type { Payload, Receipt } from '../protocol/signals.ts';
import { oneLine, someOf } from '../protocol/text.ts';
import { isFlushed } from '../reports/outbox.ts';
import { activity, attempt, perform } from '../scheduling/perform.ts';
import { wait } from '../scheduling/waiting.ts';
import { end, hasOrders } from '../state/control.ts';
import { ACCEPTED, closeOrder, refused } from '../state/receipts.ts';
import { verifyKey } from './landing.ts';
import { recheckTip } from './proof.ts';
import { reopen, retryForUser, skip } from './setbacks.ts';
import { indexOf, mayChoose, move, newUnit, settingsOf, unitsIn, type Campaign } from './state.ts';
import { collect, running } from './units.ts';

const NAMES_SHOWN = 5;
const COMMAND_SHOWN = 500;
/** Each unit that is to be tried again stays in the workflow's state until it has landed. */
const MAX_HELD = 1500;

/** `held` are in the workflow's state. The `others` have landed, were skipped, or have not been listed yet. */
interface Chosen {
  held: Unit[];
  others: LoggedUnit[];
}

export async function takeChoice(state: Campaign): Promise<void> {
  const { orders, course } = state;
  if (!mayChoose(state)) return clearLanding(state);
  // The batch may hold a chosen unit, or wait for a check that is about to change. It is made again.
  if (course.landing?.step !== 'land') delete course.landing;
  delete course.trials;
  collect(state);
  const isNewWork = orders.configure ? await configure(state) : await retryOrSkip(state);
  const { lastEnding } = state;
  // A campaign that was woken for this alone stays ended. One that is done ends by itself, with its new counts.
  if (lastEnding && lastEnding.state !== 'done' && !hasOrders(state) && !isNewWork)
    end(state, lastEnding.state, lastEnding.result);
}

/**
 * A verify that runs is cut short for any setting, since it may take an hour. By itself it stops only for a change
 * to the checks.
 */
async function clearLanding(state: Campaign): Promise<void> {
  const { landing } = state.course;
  if (state.orders.configure && landing?.step === 'verify')
    await attempt(activity('halt', 'interrupt', { of: state.ref, keys: [verifyKey(landing)] }));
  await wait(state, () => mayChoose(state));
}

async function retryOrSkip(state: Campaign): Promise<boolean> {
  const name = state.orders.retry ? 'retry' : 'skip';
  const order: Payload<'retry'> = state.orders[name] ?? {};
  const chosen = await findChosen(state, order.units ?? []);
  let receipt = typeof chosen === 'string' ? refused(chosen) : ACCEPTED;
  if (typeof chosen !== 'string')
    receipt = name === 'retry' ? await retryUnits(state, chosen, order.message) : skipUnits(state, chosen);
  closeOrder(state, name, receipt);
  return name === 'retry' && receipt === ACCEPTED;
}

/** The units, or why there are none. */
async function findChosen(state: Campaign, names: string[]): Promise<Chosen | string> {
  const { course } = state;
  if (names.length === 0) {
    const held = unitsIn(state, 'parked');
    return held.length > 0 ? { held, others: [] } : 'no unit is parked; name the units that you mean';
  }
  const isNamed = (unit: Unit, name: string): boolean => unit.name === name || unit.session?.id === name;
  const wanted = names.filter((name) => !course.units.some((unit) => isNamed(unit, name)));
  // The activity reads from the log what has become of them.
  await condition(() => isFlushed(state));
  const { units, unknown } =
    course.list && wanted.length > 0
      ? await perform(state, 'findUnits', 'find the chosen units', { list: course.list.hash, wanted })
      : { units: [], unknown: wanted };
  if (unknown.length > 0) return `it has no unit ${someOf(unknown, NAMES_SHOWN)}; \`belay units\` lists them`;
  return { held: course.units.filter((unit) => names.some((name) => isNamed(unit, name))), others: units };
}

async function retryUnits(state: Campaign, { held, others }: Chosen, message?: string): Promise<Receipt> {
  const { course } = state;
  const untried = others.filter(({ index }) => index >= course.listed && !course.skipped.includes(index));
  const busy = [...held.filter((unit) => unit.state !== 'parked'), ...untried].map(({ name }) => name);
  if (busy.length > 0) return refused(`${someOf(busy, NAMES_SHOWN)} is still to be done, or under way`);
  if (course.units.length + others.length > MAX_HELD)
    return refused(`a campaign holds at most ${MAX_HELD} units to be done; wait until some have landed`);
  const said = message?.trim()
    ? (
        await perform(state, 'advise', 'keep the message for these units', {
          messages: [message],
          isPrivate: true,
        })
      ).advice
    : undefined;

  // One that was skipped before it was listed only has to be listed.
  const ahead = others.filter(({ index }) => index >= course.listed);
  course.skipped = course.skipped.filter((index) => !ahead.some((logged) => logged.index === index));
  const reopened = others
    .filter((logged) => !ahead.includes(logged))
    .map((logged) => ({
      ...reopen(state, logged),
      scripted: logged.state === 'landed' || logged.session !== undefined,
    }));
  const units = [...held, ...reopened].map((unit) => Object.assign(unit, { said }));
  retryForUser(state, units);
  move(
    state,
    ahead.map((logged) => newUnit(logged.index, logged)),
    'pending',
  );
  course.units = course.units.filter((unit) => (indexOf(unit) ?? -1) < course.listed);
  return ACCEPTED;
}

function skipUnits(state: Campaign, { held, others }: Chosen): Receipt {
  const landed = others.filter((logged) => logged.state === 'landed').map(({ name }) => name);
  if (landed.length > 0) return refused(`${someOf(landed, NAMES_SHOWN)} has landed already`);
  const { landing } = state.course;
  if (held.some(({ session }) => landing?.ids.includes(session?.id ?? '')))
    return refused('it is landing; resume the campaign first');
  const atWork = held.filter((unit) => unit.state === 'running');
  stopThen(state, atWork, 'skip');
  const unlisted = others
    .filter((logged) => logged.state !== 'skipped')
    .map((logged) => newUnit(logged.index, logged));
  skip(
    state,
    [...held.filter((unit) => !atWork.includes(unit)), ...unlisted],
    ({ note }) => note ?? 'A person skipped it.',
  );
  return ACCEPTED;
}

/** Returns whether there is something to check or to try again. */
async function configure(state: Campaign): Promise<boolean> {
  const { course } = state;
  course.slots = Math.max(course.slots ?? 0, settingsOf(state).parallel);
  const wanted = { ...state.orders.configure };
  const changed = await applyConfiguration(state);
  const has = (...names: typeof changed): boolean => names.some((name) => changed.includes(name));

  // A unit keeps the settings that it started with, so it starts again, with its conversation and its files.
  const atWork = running(state).map(([unit]) => unit);
  if (has('verify', 'verifyUnit', 'setup', 'model', 'effort')) stopThen(state, atWork, 'restart');
  const told = COMMAND_SETTINGS.filter((name) => has(name) && name !== 'finalVerify').map(
    (name) => `The user has changed ${flagOf(name)} to \`${oneLine(wanted[name] ?? '', COMMAND_SHOWN)}\`.`,
  );
  for (const unit of told.length > 0 ? atWork : []) unit.feedback = { text: told.join('\n') };
  if (has('verify', 'setup')) {
    delete course.redTrees;
    recheckTip(state);
    // A move that has been decided may have happened already, so it is made, and then checked.
    if (course.landing?.step === 'land') course.landing.isOutdated = true;
    for (const unit of unitsIn(state, 'landing')) delete unit.doubt;
    // What only the old check held against them needs no agent.
    move(
      state,
      unitsIn(state, 'parked').filter(({ failure }) => failure),
      'landing',
    );
  }
  if (has('finalVerify', 'setup') && ['judge', 'review', 'finish'].includes(course.stage))
    course.stage = 'after';
  if (has('finalVerify')) {
    const fixes = course.units.filter(({ assignment }) => assignment.kind === 'final-fix');
    skipUnits(state, { held: fixes, others: [] });
    course.finalFixes = 0;
  }
  return state.lastEnding?.state === 'failed' && has('verify', 'setup');
}

function stopThen(state: Campaign, units: Unit[], afterwards: Unit['afterwards']): void {
  for (const unit of units) {
    if (unit.afterwards !== 'skip') unit.afterwards = afterwards;
    const child = unit.session && state.children[unit.session.id];
    if (child) child[afterwards === 'skip' ? 'stop' : 'isOutdated'] = true;
  }
}
