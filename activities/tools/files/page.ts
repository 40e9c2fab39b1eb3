import { plural } from '../../../workflows/protocol/text.ts';
import { ToolError } from '../tool.ts';

/** Leaves room for a closing note under the 30,000 characters at which results are clipped. */
export const PAGE_CHARS = 28_000;
const PAGE_LINES = 2000;
const LINE_CHARS = 4000;

/** Lines and columns count from 1. `column` applies to the first line, which may then fill the page. */
export interface PageRange {
  offset?: number;
  limit?: number;
  column?: number;
}

type Chunks = AsyncIterable<string> | Iterable<string>;

/** Numbered lines, and how to get what was left out. Holds only one page and one chunk in memory. */
export async function page(chunks: Chunks, range: PageRange): Promise<string> {
  const { offset = 1, limit = PAGE_LINES, column } = range;
  const rows: string[] = [];
  let room = PAGE_CHARS;
  let number = 1;
  let line = new LineWindow(column ?? 1, column ? PAGE_CHARS - 200 : LINE_CHARS);
  const more = () => [...rows, `[More follows. Continue with offset=${number}.]`].join('\n');
  const addRow = () => {
    const row = line.show(number);
    room -= row.length + 1;
    if (room >= 0) rows.push(row);
    line = new LineWindow(1, LINE_CHARS);
    return room >= 0;
  };

  let unfinished = false;
  for await (const chunk of chunks) {
    for (let at = 0; at < chunk.length;) {
      if (rows.length === limit) return more();
      const end = chunk.indexOf('\n', at);
      unfinished = end < 0;
      if (number >= offset) line.add(chunk.slice(at, unfinished ? undefined : end));
      if (unfinished) break;
      if (number >= offset && !addRow()) return more();
      number++;
      at = end + 1;
    }
  }
  if (unfinished && number >= offset && !addRow()) return more();
  if (rows.length > 0) return rows.join('\n');
  const total = unfinished ? number : number - 1;
  if (total === 0) return '[Empty.]';
  throw new ToolError(`offset ${offset} is past the end, which comes after ${plural(total, 'line')}.`);
}

/** Turns a negative `offset`, which counts from the end, into a line number. Only then are the chunks read. */
export async function countFromStart(range: PageRange, chunks: Chunks): Promise<PageRange> {
  const { offset = 1 } = range;
  if (offset > 0) return range;
  let lines = 0;
  let unfinished = false;
  for await (const chunk of chunks) {
    for (let at = chunk.indexOf('\n'); at >= 0; at = chunk.indexOf('\n', at + 1)) lines++;
    if (chunk) unfinished = !chunk.endsWith('\n');
  }
  return { ...range, offset: Math.max(1, lines + Number(unfinished) + offset + 1) };
}

/** Keeps `width` characters from `column` of a line that arrives in pieces. */
class LineWindow {
  private kept = '';
  private length = 0;
  private endsInCr = false;

  constructor(
    private readonly column: number,
    private readonly width: number,
  ) {}

  add(piece: string): void {
    const from = Math.max(0, this.column - 1 - this.length);
    this.kept += piece.slice(from, from + this.width - this.kept.length);
    this.length += piece.length;
    if (piece) this.endsInCr = piece.endsWith('\r');
  }

  show(number: number): string {
    const length = this.length - Number(this.endsInCr);
    if (this.column > Math.max(length, 1)) {
      throw new ToolError(
        `column ${this.column} is past the end of line ${number}, which has ${length} characters.`,
      );
    }
    const text = this.kept.slice(0, length - this.column + 1).replace(/[\uD800-\uDBFF]$/, '');
    const next = this.column + text.length;
    const rest = next <= length ? `… [${length} characters; the rest: offset=${number} column=${next}]` : '';
    return `${number}\t${text.toWellFormed()}${rest}`;
  }
}

/** As many of the first `rows` as fit a page. */
export function fitPage(rows: string[]): string[] {
  let room = PAGE_CHARS;
  return rows.filter((row) => (room -= row.length + 1) >= 0);
}
