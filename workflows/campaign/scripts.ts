// `--script`. It runs on a few units at a time in a slot, with no session: a unit gets one only if it needs an agent.
import { condition } from '@temporalio/workflow';
import { countParallelTime } from '../children/children.ts';
import { parkIfFails } from '../driver/drive.ts';
import type { Scripted } from '../protocol/campaign.ts';
import type { ScriptRun, Unit } from '../protocol/course.ts';
import { performAs } from '../scheduling/perform.ts';
import { keyOf, markFinished } from '../state/keys.ts';
import { requeue, skip } from './setbacks.ts';
import {
  describeUnits,
  indexOf,
  isHeldUp,
  move,
  sessionOf,
  settingsOf,
  unitsIn,
  type Campaign,
} from './state.ts';

export function needsScript(state: Campaign, unit: Unit): boolean {
  return settingsOf(state).script !== undefined && indexOf(unit) !== undefined && !unit.scripted;
}

export function queueScript(state: Campaign, units: Unit[], slot: number): void {
  const { course } = state;
  const indexes = units.flatMap((unit) => indexOf(unit) ?? []);
  (course.scripts ??= []).push({ key: keyOf(state, 'script'), slot, indexes, tip: course.tip });
  markFinished(state, 'script');
  for (const unit of units) unit.slot = slot;
  move(state, units, 'running', () => ({ byScript: true }));
}

/** Runs beside the loop. Each run is keyed, so a workflow that continues as new takes up those in flight. */
export async function runScripts(state: Campaign): Promise<never> {
  const busy: number[] = (state.busySlots = []);
  const due = (): ScriptRun[] =>
    isHeldUp(state) ? [] : (state.course.scripts ?? []).filter(({ slot }) => !busy.includes(slot));
  for (;;) {
    await condition(() => due().length > 0);
    for (const run of due()) {
      busy.push(run.slot);
      void parkIfFails(state, runScript(state, run)).then(() => busy.splice(busy.indexOf(run.slot), 1));
    }
  }
}

async function runScript(state: Campaign, run: ScriptRun): Promise<void> {
  const { course, grants } = state;
  const { key, ...order } = run;
  const units = unitsIn(state, 'running').filter((unit) => run.indexes.includes(indexOf(unit) ?? -1));
  const input = { ...order, list: course.list?.hash ?? '', grants };
  const summary = `script for ${describeUnits(units)}: ${settingsOf(state).script}`;
  const { scripted, awakeMs } = await performAs(state, key, 'scriptUnits', summary, input);
  countParallelTime(state, awakeMs);
  course.scripts = course.scripts?.filter((other) => other !== run);

  const outcomeOf = (unit: Unit): Scripted | undefined =>
    scripted.find(({ index }) => index === indexOf(unit));
  const wanted = units.filter(({ afterwards }) => afterwards !== 'skip');
  skip(
    state,
    units.filter((unit) => !wanted.includes(unit)),
    () => 'It was skipped while the script ran.',
  );
  move(
    state,
    wanted.filter((unit) => !outcomeOf(unit)),
    'pending',
  );
  for (const unit of wanted) takeOutcome(state, unit, outcomeOf(unit));
  move(
    state,
    wanted.filter(({ byScript }) => byScript),
    'landing',
  );
}

function takeOutcome(state: Campaign, unit: Unit, outcome: Scripted | undefined): void {
  if (!outcome) return;
  sessionOf(state, unit);
  Object.assign(unit, { scripted: true, startsOver: true, files: outcome.files });
  if (outcome.kind === 'passed') unit.byScript = { findings: outcome.findings };
  else requeue(state, Object.assign(unit, { feedback: outcome.feedback }), outcome.note);
}
