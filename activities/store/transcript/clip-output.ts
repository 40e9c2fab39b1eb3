import { findFailureLines, type Span } from './failure-lines.ts';

/** Shares of the limit. The head and the tail also get whatever the failures leave. */
const LEAST_HEAD = 0.15;
const LEAST_TAIL = 0.3;
/** The share of what lies between that goes to failures before any gets its context. */
const BARE_FAILURES = 0.6;

const CONTEXT = { before: { lines: 2, characters: 300 }, after: { lines: 6, characters: 700 } };
/** A cut moves this far at most to fall between two lines. */
const SNAP = 1000;
/** The most that the note of one gap takes. */
const GAP_CHARACTERS = 100;

/** As `read` counts: both from 1. */
interface Position {
  line: number;
  column: number;
}

/**
 * At most `limit` characters of a longer text: its first and last lines, and those between that look like failures.
 * Each gap names its lines, and the first also gives `advice`. Unless it `hasFailed`, a word such as "error" in a
 * sentence is more likely a test's name.
 */
export function clipOutput(text: string, limit: number, advice: string, hasFailed = true): string {
  const middle = {
    start: cutBefore(text, limit * LEAST_HEAD),
    end: cutAfter(text, text.length - limit * LEAST_TAIL),
  };
  const room = limit * (1 - LEAST_HEAD - LEAST_TAIL) - advice.length - 2 * GAP_CHARACTERS;
  const { spans, left, omitted } = chooseFailures(text, findFailureLines(text, middle, hasFailed), room);
  const head = { start: 0, end: cutBefore(text, middle.start + left / 2) };
  const tail = { start: cutAfter(text, middle.end - left / 2), end: text.length };
  const more = omitted ? 'Not all lines that look like failures fit. ' : '';
  return joinSpans(text, [head, ...spans, tail], more + advice);
}

function chooseFailures(
  text: string,
  failures: Span[],
  room: number,
): { spans: Span[]; left: number; omitted: boolean } {
  const lines: Span[] = [];
  let left = room;
  for (const line of failures) {
    const cost = lengthOf(line) + GAP_CHARACTERS;
    if (left - cost < room * (1 - BARE_FAILURES)) break;
    lines.push(line);
    left -= cost;
  }
  const spans = lines.map((line) => {
    const wider = addContext(text, line);
    const cost = lengthOf(wider) - lengthOf(line);
    if (cost > left) return line;
    left -= cost;
    return wider;
  });
  return { spans, left, omitted: lines.length < failures.length };
}

/** Whole lines only. */
function addContext(text: string, { start, end }: Span): Span {
  const { before, after } = CONTEXT;
  const above = text.slice(Math.max(0, start - before.characters), start).split(/(?<=\n)/);
  const below = text.slice(end, end + after.characters).match(/[^\n]*\n/gy) ?? [];
  return {
    start: start - above.slice(1).slice(-before.lines).join('').length,
    end: end + below.slice(0, after.lines).join('').length,
  };
}

function joinSpans(text: string, spans: Span[], advice: string): string {
  const positionOf = positionFinder(text);
  let joined = '';
  let done = 0;
  let gaps = 0;
  for (const span of spans.toSorted((a, b) => a.start - b.start)) {
    const [start, end] = [wholeCharacter(text, span.start, 1), wholeCharacter(text, span.end, -1)];
    if (start > done) {
      const gap = describeGap(positionOf(done), positionOf(start));
      joined += `${text[done - 1] === '\n' ? '' : '\n'}[${gap}${gaps++ === 0 ? ` ${advice}` : ''}]\n`;
    }
    joined += text.slice(Math.max(start, done), end);
    done = Math.max(done, end);
  }
  return joined;
}

/** `next` is the first that is shown again. */
function describeGap(first: Position, next: Position): string {
  if (first.column > 1 || next.column > 1) {
    const [from, to] = [first, next].map(({ line, column }) => `line ${line} column ${column}`);
    return `From ${from} up to ${to} left out.`;
  }
  const last = next.line - 1;
  return last === first.line ? `Line ${last} left out.` : `Lines ${first.line}-${last} left out.`;
}

/** Turns ascending offsets into positions, in one pass over the text. */
function positionFinder(text: string): (offset: number) => Position {
  let line = 1;
  let lineStart = 0;
  let lineEnd = text.indexOf('\n');
  return (offset) => {
    for (; lineEnd >= 0 && lineEnd < offset; lineEnd = text.indexOf('\n', lineStart)) {
      line++;
      lineStart = lineEnd + 1;
    }
    return { line, column: offset - lineStart + 1 };
  };
}

/** The start of a line shortly before `offset`, or else `offset`. */
function cutBefore(text: string, offset: number): number {
  const at = Math.floor(offset);
  const from = Math.max(0, at - SNAP);
  const lineEnd = text.slice(from, at).lastIndexOf('\n');
  return lineEnd < 0 ? at : from + lineEnd + 1;
}

/** The start of a line shortly after `offset`, or else `offset`. */
function cutAfter(text: string, offset: number): number {
  const at = Math.ceil(offset);
  return at + Math.max(0, text.slice(at - 1, at + SNAP).indexOf('\n'));
}

/** Moves an offset that falls within a surrogate pair by `step`. */
function wholeCharacter(text: string, offset: number, step: 1 | -1): number {
  return (text.codePointAt(offset - 1) ?? 0) > 0xffff ? offset + step : offset;
}

function lengthOf({ start, end }: Span): number {
  return end - start;
}
