import { formatAmount } from '../../../workflows/protocol/budget.ts';
import type { SessionEvent } from '../../../workflows/protocol/events.ts';
import type { Status, UnitCounts } from '../../../workflows/protocol/status.ts';
import { oneLine, someOf } from '../../../workflows/protocol/text.ts';
import { groupParked } from '../../client/failures.ts';
import {
  SHOWN_STATES,
  type ShownState,
  describeLanded,
  describeMove,
  remarkOn,
  shownState,
} from '../../client/unit-wording.ts';
import type { Unit } from '../../client/units.ts';
import { type Text, belay, block, cyan, dim, green, joined, red, table, yellow } from '../text.ts';
import { span } from './time.ts';

const BAR_WIDTH = 20;
const ROWS = 25;
const NAMES_IN_GROUP = 20;
const REMARK_LIMIT = 300;

const STYLES: Record<ShownState, (...text: Text[]) => Text> = {
  waiting: yellow,
  parked: red,
  skipped: red,
  running: cyan,
  landing: cyan,
  landed: green,
  unchanged: dim,
  pending: dim,
};

export function progressView(counts: UnitCounts, { secondsLeft, state }: Status): Text {
  const { total, landed, running, parked, skipped } = counts;
  const filled = Math.floor((BAR_WIDTH * landed) / (total || 1));
  const others = Object.entries({ running, parked, skipped }).flatMap(([name, count]) =>
    count ? `, ${count} ${name}` : [],
  );
  return [
    green('█'.repeat(filled)),
    dim('░'.repeat(BAR_WIDTH - filled)),
    ` ${describeLanded(counts)}`,
    others,
    state === 'running' && secondsLeft !== undefined && dim(` · about ${span(secondsLeft * 1000)} left`),
  ];
}

/** The units that most deserve a row, for a status. */
export function unitsView(units: Unit[]): Text {
  const rank = (unit: Unit): number => SHOWN_STATES.indexOf(shownState(unit));
  const shown = units.toSorted((a, b) => rank(a) - rank(b)).slice(0, ROWS);
  const rows = shown.map((unit) => [
    ['  ', stateCell(unit)],
    oneLine(unit.name, 60),
    sessionCell(unit),
    remark(unit),
  ]);
  return joined(
    [table(rows), units.length > ROWS && dim(`  and ${units.length - ROWS} more; \`belay units\` lists all`)],
    '\n',
  );
}

/** Every unit, and then the parked ones by how they failed, where a long list leaves them in sight. */
export function unitListView(id: string, units: Unit[]): Text {
  const rows = units.map((unit) => [
    stateCell(unit),
    oneLine(unit.name, Infinity),
    costCell(unit),
    sessionCell(unit),
    remark(unit),
  ]);
  const groups = groupParked(units).map(({ failure, units: members }) => {
    const names = members.map(({ name }) => oneLine(name, Infinity));
    return [
      red(`${members.length} parked: `),
      oneLine(failure, REMARK_LIMIT),
      '\n',
      block(someOf(names, NAMES_IN_GROUP)),
    ];
  });
  const next = [
    [dim('Try again'), [belay('retry', id), ' [UNIT…] --message "…"']],
    [dim('Leave out'), [belay('skip', id), ' [UNIT…]']],
  ];
  return joined([table(rows), ...groups, groups.length > 0 && table(next)], '\n\n');
}

/** What a unit's own status says of its place in its campaign. */
export function ownUnitView({ name, state, reason }: NonNullable<Status['unit']>): Text {
  const unit = { name, state, note: reason };
  const words = remarkOn(unit);
  return [oneLine(name, 200), dim(' · '), stateCell(unit), words && `: ${oneLine(words, Infinity)}`];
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
  const lines = units
    .map((unit) => ({ ...unit, state }))
    .map((unit) => [signs[state], ' ', oneLine(unit.name, 200), ' ', describeMove(unit), ' ', remark(unit)]);
  return joined(lines, '\n');
}

function stateCell(unit: Unit): Text {
  const state = shownState(unit);
  return STYLES[state](state);
}

function sessionCell({ session = '', byScript }: Unit): Text {
  return dim(byScript ? '' : session);
}

function costCell({ spent }: Unit): Text {
  if (!spent) return '';
  return spent.usd === null ? formatAmount('tokens', spent.tokens) : formatAmount('usd', spent.usd);
}

function remark(unit: Unit): Text {
  return dim(oneLine(remarkOn(unit), REMARK_LIMIT));
}
