// Sorts parked units by how they failed, since one piece of advice often fixes a whole group. It is pure, so that
// the web page can share it.
import { groupBy } from '../../activities/system/group-by.ts';
import { oneLine } from '../../workflows/protocol/text.ts';
import type { Unit } from './units.ts';

/** Short of the length at which a note is cut, which falls elsewhere in each. */
const SHAPE_LENGTH = 120;
const RETURNS = /^It was sent back \d+ times?, and still: /;
const CONFLICT = /^conflicts (with|in) /;
const WITH_FOLDER = /[\w.@~…-]*(?:[/\\][\w.@…-]+)+/g;
/** By extension, since `rows.map` in an error is no file. */
const FILE =
  /[\w.…-]+\.(?:[cm]?[jt]sx?|json|vue|py|go|rs|java|kt|rb|php|swift|cs|cpp|cc|[ch]|s?css|html|md|txt|ya?ml|toml|xml|sh|sql)\b/g;
/** Not the digits of a name, such as the error code TS2345. */
const NUMBER = /\b(?:0x[\da-f]+|(?=[a-f]*\d)[\da-f]{7,}\b|\d+(?:[.,:]\d+)*)/g;
const ENDED_FIRST = 'The campaign ended first. A message to it, such as "go on", takes them up.';

type Failed = Pick<Unit, 'name' | 'state' | 'note'>;

export interface FailureGroup<Member> {
  /** Stays the same as units join the group and leave it. */
  key: string;
  /** What their reasons have in common. `…` stands for a name or a path that differs, and N for a number. */
  failure: string;
  units: Member[];
}

export function groupParked<Member extends Failed>(units: Member[]): FailureGroup<Member>[] {
  return groupByFailure(units.filter(({ state }) => state === 'parked'));
}

/** The parked, then the skipped, and then those that a campaign which `hasEnded` has left undone. */
export function groupNotLanded(units: Unit[], hasEnded: boolean): (FailureGroup<Unit> & { state: string })[] {
  const failed = ['parked', 'skipped'].flatMap((state) =>
    groupByFailure(units.filter((unit) => unit.state === state)).map((group) => ({ ...group, state })),
  );
  const undone = hasEnded
    ? units.filter(({ state }) => !['landed', 'parked', 'skipped'].includes(state))
    : [];
  const left = groupBy(undone, ({ state, session }) =>
    state === 'pending' && !session ? 'not started' : 'unfinished',
  );
  return [
    ...failed,
    ...[...left].map(([state, members]) => ({ state, key: state, failure: ENDED_FIRST, units: members })),
  ];
}

/** The largest group comes first. */
function groupByFailure<Member extends Failed>(units: Member[]): FailureGroup<Member>[] {
  return [...groupBy(units, shapeOf)]
    .map(([key, members]) => ({
      key,
      failure: shared(members.map(reasonOf)) ?? shared(members.map(withoutNames)) ?? key,
      units: members,
    }))
    .sort((a, b) => b.units.length - a.units.length);
}

function reasonOf({ note }: Failed): string {
  return note?.replace(RETURNS, '') || 'no reason was recorded';
}

function shared(texts: string[]): string | undefined {
  return new Set(texts).size === 1 ? texts[0] : undefined;
}

function shapeOf(unit: Failed): string {
  return oneLine(withoutNames(unit).replace(NUMBER, 'N'), SHAPE_LENGTH);
}

function withoutNames(unit: Failed): string {
  const reason = reasonOf(unit);
  if (CONFLICT.test(reason)) return 'conflicts with work that has landed';
  const ownName = new RegExp(`(?<!\\w)${unit.name.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&')}(?!\\w)`, 'g');
  return reason.replace(ownName, '…').replace(WITH_FOLDER, '…').replace(FILE, '…');
}
