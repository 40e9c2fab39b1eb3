// `--sweep`: the `--each-from` command says what is left, and that is done again.
import { condition } from '@temporalio/workflow';
import type { Course } from '../protocol/course.ts';
import { plural } from '../protocol/text.ts';
import { isFlushed } from '../reports/outbox.ts';
import { perform } from '../scheduling/perform.ts';
import { emit, note } from '../state/control.ts';
import { reopen, retry } from './setbacks.ts';
import { indexOf, type Campaign } from './state.ts';

/** Rounds that each gain something could still go in a circle. */
const MAX_ROUNDS = 10;
const REDONE_AT_ONCE = 200;

/** A sync brings new work, so there a round need not have gained anything, and the script gets another try. */
export async function sweep(
  state: Campaign,
  when: 'at the end' | 'after a sync' | 'for the result',
): Promise<void> {
  const { course } = state;
  if (!course.list) return;
  const isAfterSync = when === 'after a sync';
  const input = { list: course.list.hash, tip: course.tip, earlier: course.sweep?.hash };
  const { listing, list, known, gained } = await perform(state, 'sweep', `list what is left, ${when}`, input);
  const rounds = isAfterSync ? 0 : (course.sweep?.rounds ?? 0) + 1;
  course.sweep = { ...listing, rounds };
  if (when === 'for the result' || (!isAfterSync && (!gained || rounds > MAX_ROUNDS))) return;

  const unlanded = new Set([...course.skipped, ...course.units.map(indexOf)]);
  const indexes = known.filter((index) => index < course.listed && !unlanded.has(index));
  const added = list.total - course.list.total;
  course.redo = indexes.length > 0 ? { indexes, withScript: isAfterSync } : undefined;
  course.list = list;
  if (added > 0) emit(state, { type: 'units-listed', list });
  if (added + indexes.length > 0)
    note(state, `The sweep ${when} finds ${plural(added, 'new unit')}, and ${indexes.length} to do again.`);
}

export async function takeUpRedo(state: Campaign, redo: NonNullable<Course['redo']>): Promise<void> {
  const { course } = state;
  // The activity reads from the log what has become of them.
  await condition(() => isFlushed(state));
  const wanted = redo.indexes.slice(0, REDONE_AT_ONCE);
  const { units } = await perform(state, 'findUnits', 'take up the units that are still listed', {
    list: course.list?.hash ?? '',
    wanted,
  });
  redo.indexes.splice(0, wanted.length);
  if (redo.indexes.length === 0) delete course.redo;
  const again = units
    .filter((logged) => logged.state === 'landed')
    .map((logged) => ({ ...reopen(state, logged), scripted: !redo.withScript }));
  retry(
    state,
    again,
    'A change for your unit has landed, but the command that lists what is left still names it. Finish it.',
  );
}
