import { render } from '../../cli/text.ts';
import type { Input } from '../input.ts';
import { TAB, characters, widthOf } from '../rows.ts';

/** How much text on each side of the cursor is laid out. More than the box can show. */
const WINDOW = 4000;

export interface InputRows {
  rows: string[];
  cursor: { x: number; y: number };
}

/** At most `height` rows of the input, around the cursor. Lines break between words. */
export function inputRows({ before, after }: Input, columns: number, height: number): InputRows {
  const shown = (text: string): string => render(text).replaceAll('\t', TAB);
  const head = shown(before.slice(-WINDOW));
  const rows: string[] = [];
  let cursor = { x: 0, y: 0 };
  let offset = 0;
  for (const line of (head + shown(after.slice(0, WINDOW))).split('\n')) {
    // The space gives the cursor a cell to stand in at the line's end, and counts for the line break.
    for (const row of breakLine(`${line} `, columns)) {
      if (offset <= head.length) cursor = { x: widthOf(row.slice(0, head.length - offset)), y: rows.length };
      rows.push(row.trimEnd());
      offset += row.length;
    }
  }
  const top = Math.max(0, Math.min(cursor.y - (height >> 1), rows.length - height));
  return { rows: rows.slice(top, top + height), cursor: { ...cursor, y: cursor.y - top } };
}

function breakLine(line: string, columns: number): string[] {
  const rows: string[] = [];
  let row = '';
  let used = 0;
  for (const character of characters(line)) {
    const width = widthOf(character);
    while (row !== '' && used + width > columns) {
      const end = row.lastIndexOf(' ') + 1 || row.length;
      rows.push(row.slice(0, end));
      row = row.slice(end);
      used = widthOf(row);
    }
    row += character;
    used += width;
  }
  return [...rows, row];
}
