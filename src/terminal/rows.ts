// Turns a `Text` into rows that fit the screen. Widths are in cells, of which a character takes up to two.
import stringWidth from 'string-width';
import { type Text, render } from '../cli/text.ts';

export interface Screen {
  columns: number;
  rows: number;
  colour: boolean;
}

interface Cell {
  text: string;
  width: number;
  /** The escape codes in force. */
  style: string;
}

const RESET = '\x1b[0m';
/** `render` lets no other escape code through. */
const STYLE = new RegExp(`(${RESET[0]}\\[\\d+m)`);
/** A character with its accents and joiners. Intl.Segmenter takes quadratic time in Node 20. */
const CHARACTER = /\p{RI}{2}|[^](?:[\p{M}\p{Emoji_Modifier}]|\u200D[^]?)*/gu;
/** What a line's later rows are indented past: a mark, a margin, a bullet. */
const MARGIN = /^(?:\S )?[ │]*(?:(?:•|\d+\.) )?/;
export const TAB = '    ';

export function characters(text: string): string[] {
  return text.match(CHARACTER) ?? [];
}

export function widthOf(text: string): number {
  return /^[ -~]*$/.test(text) ? text.length : stringWidth(text);
}

/** Long lines are broken at spaces, and go on behind their margin. */
export function rowsOf(text: Text, screen: Screen): string[] {
  return linesOf(text, screen).flatMap((line) =>
    widthOf(line) <= screen.columns ? line : wrap(cellsOf(line), screen.columns),
  );
}

/** Long lines are cut short, so that each is one row. */
export function clippedRows(text: Text, screen: Screen): string[] {
  return linesOf(text, screen).map((line) => {
    if (widthOf(line) <= screen.columns) return line;
    const cells = cellsOf(line);
    return `${paint(cells.slice(0, fitting(cells, 0, screen.columns - 1)))}…`;
  });
}

function linesOf(text: Text, { colour }: Screen): string[] {
  const rendered = render(text, { colour }).replaceAll('\t', TAB);
  if (rendered === '') return [];
  // Each line opens and closes its own styles, since any of them may be shown without the others.
  let style = '';
  return rendered.split('\n').map((line) => {
    const opening = style;
    for (const [at, part] of line.split(STYLE).entries()) if (at % 2) style = restyle(style, part);
    return opening + line + (style && RESET);
  });
}

function restyle(style: string, code: string): string {
  return code === RESET ? '' : style + code;
}

function cellsOf(line: string): Cell[] {
  let style = '';
  return line.split(STYLE).flatMap((part, at) => {
    if (at % 2 === 0) return characters(part).map((text) => ({ text, width: widthOf(text), style }));
    style = restyle(style, part);
    return [];
  });
}

function wrap(cells: Cell[], columns: number): string[] {
  const opening = cells.slice(0, columns >> 1).map(({ text }) => text);
  const indent = MARGIN.exec(opening.join(''))?.[0].length ?? 0;
  const rows: string[] = [];
  for (let start = 0; start < cells.length;) {
    const margin = start === 0 ? 0 : indent;
    let end = fitting(cells, start, columns - margin);
    if (end < cells.length) {
      const space = cells.slice(start, end).findLastIndex(({ text }) => text === ' ');
      if (space > (end - start) / 2) end = start + space + 1;
    }
    rows.push(' '.repeat(margin) + paint(cells.slice(start, end)));
    start = end;
  }
  return rows;
}

/** Where a row that begins at `start` ends. It always takes one cell, however little room there is. */
function fitting(cells: Cell[], start: number, room: number): number {
  let end = start;
  for (let used = 0; end < cells.length; end++) if ((used += cells[end]?.width ?? 0) > room) break;
  return Math.max(end, start + 1);
}

function paint(cells: Cell[]): string {
  let current = '';
  let row = '';
  for (const { text, style } of cells) {
    row += style === current ? text : (current && RESET) + style + text;
    current = style;
  }
  return row + (current && RESET);
}
