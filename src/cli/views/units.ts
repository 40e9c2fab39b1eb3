import type { SessionEvent } from '../../../workflows/protocol/events.ts';
import type { Status, UnitCounts } from '../../../workflows/protocol/status.ts';
import { oneLine } from '../../../workflows/protocol/text.ts';
import type { Unit } from '../../client/units.ts';
import { type Text, cyan, dim, green, joined, red, table, yellow } from '../text.ts';
import { span } from './time.ts';

const BAR_WIDTH = 20;
const ROWS = 25;

/** In the order in which they deserve a row. */
const STYLES: Record<Unit['state'], (...text: Text[]) => Text> = {
  waiting: yellow,
  parked: red,
  skipped: red,
  running: cyan,
  landing: cyan,
  landed: green,
  pending: dim,
};

export function progressView(
  { total, landed, running, parked, skipped }: UnitCounts,
  { secondsLeft, state }: Status,
): Text {
  const filled = Math.floor((BAR_WIDTH * landed) / (total || 1));
  const others = Object.entries({ running, parked, skipped }).flatMap(([name, count]) =>
    count ? `, ${count} ${name}` : [],
  );
  return [
    green('█'.repeat(filled)),
    dim('░'.repeat(BAR_WIDTH - filled)),
    ` ${landed} of ${total} landed`,
    others,
    state === 'running' && secondsLeft !== undefined && dim(` · about ${span(secondsLeft * 1000)} left`),
  ];
}

export function unitsView(units: Unit[]): Text {
  const order = Object.keys(STYLES);
  const shown = units.toSorted((a, b) => order.indexOf(a.state) - order.indexOf(b.state)).slice(0, ROWS);
  const rows = shown.map((unit) => [
    ['  ', STYLES[unit.state](unit.state)],
    oneLine(unit.name, 60),
    dim(unit.session ?? ''),
    remark(unit),
  ]);
  return joined(
    [table(rows), units.length > ROWS && dim(`  and ${units.length - ROWS} more; --json lists all`)],
    '\n',
  );
}

export function unitEventView({ state, units }: SessionEvent & { type: 'units' }): Text {
  if (state === 'landing') return undefined;
  const signs = {
    landed: green('✓'),
    parked: red('✗'),
    skipped: red('✗'),
    pending: yellow('↻'),
    running: cyan('▶'),
    waiting: '',
  };
  const verbs: Partial<Record<Unit['state'], string>> = {
    running: 'started',
    pending: 'goes back to its agent',
  };
  const lines = units.map((unit) => [
    signs[state],
    ' ',
    oneLine(unit.name, 200),
    ' ',
    state === 'pending' && !unit.note ? 'waits for its turn' : (verbs[state] ?? state),
    ' ',
    remark(unit),
  ]);
  return joined(lines, '\n');
}

function remark({ note, strayed }: Pick<Unit, 'note' | 'strayed'>): Text {
  return dim(oneLine(note ?? (strayed ? `also changed ${strayed.join(', ')}` : ''), 200));
}
