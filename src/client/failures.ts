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

type Failed = Pick<Unit, 'name' | 'state' | 'note'>;

export interface FailureGroup<Member> {
  /** What their reasons have in common. `…` stands for a name or a path that differs, and N for a number. */
  failure: string;
  units: Member[];
}

/** The largest group comes first. */
export function groupParked<Member extends Failed>(units: Member[]): FailureGroup<Member>[] {
  const parked = units.filter(({ state }) => state === 'parked');
  return [...groupBy(parked, shapeOf)]
    .map(([shape, members]) => {
      const [reason = shape, other] = new Set(members.map(reasonOf));
      return { failure: other === undefined ? reason : shape, units: members };
    })
    .sort((a, b) => b.units.length - a.units.length);
}

function reasonOf({ note }: Failed): string {
  return note?.replace(RETURNS, '') || 'no reason was recorded';
}

function shapeOf(unit: Failed): string {
  const reason = reasonOf(unit);
  if (CONFLICT.test(reason)) return 'conflicts with work that has landed';
  const ownName = new RegExp(`(?<!\\w)${unit.name.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&')}(?!\\w)`, 'g');
  const shape = reason
    .replace(ownName, '…')
    .replace(WITH_FOLDER, '…')
    .replace(FILE, '…')
    .replace(NUMBER, 'N');
  return oneLine(shape, SHAPE_LENGTH);
}
