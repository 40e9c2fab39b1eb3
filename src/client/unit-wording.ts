// How every view words a campaign's units. It is pure, so that the web page can share it.
import type { UnitChange, UnitState } from '../../workflows/protocol/campaign.ts';
import type { UnitCounts } from '../../workflows/protocol/status.ts';
import { someOf } from '../../workflows/protocol/text.ts';

const NAMES_SHOWN = 5;
/** Version 1 marked a unit that changed nothing by this note alone. */
const CHANGED_NOTHING = 'It changed nothing.';

/** In the order in which they deserve attention. */
export const SHOWN_STATES = [
  'waiting',
  'parked',
  'skipped',
  'running',
  'landing',
  'landed',
  'unchanged',
  'pending',
] as const;
export type ShownState = (typeof SHOWN_STATES)[number];

type Facts = Omit<UnitChange, 'index'> & { state: UnitState };

/** To a program, a unit that changed nothing has landed. A person would look for its commit. */
export function shownState({ state, unchanged, note }: Facts): ShownState {
  return state === 'landed' && (unchanged || note === CHANGED_NOTHING) ? 'unchanged' : state;
}

/** All there is to say of a unit beyond its shown state. The note comes last, since a long one is cut. */
export function remarkOn(unit: Facts): string {
  const { byScript, escalated, landedWith = [], moreLandedWith, strayed = [], note } = unit;
  return [
    byScript && unit.state !== 'pending' && 'by script',
    escalated && 'escalated',
    landedWith.length > 0 && `together with ${someOf(landedWith, NAMES_SHOWN, moreLandedWith)}`,
    strayed.length > 0 && `also changed ${strayed.join(', ')}`,
    note !== CHANGED_NOTHING && note,
  ]
    .filter(Boolean)
    .join('; ');
}

/** What has just become of a unit: "started", "goes back to its agent". */
export function describeMove(unit: Facts): string {
  if (unit.state === 'pending' && !unit.note) return 'waits for its turn';
  if (unit.state === 'pending') return unit.session ? 'goes back to its agent' : 'goes to an agent';
  return unit.state === 'running' ? 'started' : shownState(unit);
}

/** Whether each word of `filter` is in the unit's name or its remark, or is its state. */
export function matchesFilter(unit: Facts, filter: string): boolean {
  const words = filter.toLowerCase().match(/\S+/g);
  if (!words) return true;
  const text = `${unit.name} ${remarkOn(unit)}`.toLowerCase();
  return words.every((word) => word === shownState(unit) || text.includes(word));
}

/** "31 of 40 landed (2 of them unchanged)". */
export function describeLanded({
  landed,
  total,
  unchanged,
}: Pick<UnitCounts, 'landed' | 'total' | 'unchanged'>): string {
  return `${landed} of ${total} landed${unchanged ? ` (${unchanged} of them unchanged)` : ''}`;
}

/** "verify", or for a landing "verify of a.js, b.js". */
export function checkName({
  check,
  units = [],
  moreUnits,
}: {
  check: string;
  units?: string[];
  moreUnits?: number;
}): string {
  return units.length === 0 ? check : `${check} of ${someOf(units, NAMES_SHOWN, moreUnits)}`;
}
