// Finds the lines of a long output that tell of a failure. It goes by words, since the output may be any program's.

/** Offsets in a text. `end` is excluded. */
export interface Span {
  start: number;
  end: number;
}

/** How test runners, compilers and runtimes mark a failure. */
const MARKS =
  /\b(?:FAIL(?:ED|URE)?|ERROR|FATAL|ERR!|not ok|Traceback|panic(?:ked)?|Segmentation fault|error(?=[:[]| [A-Z]+\d)|fatal(?=:)|(?:[A-Z]\w{0,40})?(?:Error|Exception)(?=:))(?!\w)|[✗✘✕✖●❌]/;
/** Words that may as well be in a test's name, or in code. */
const HINTS = /\b(?:[Ff]ail(?:s|ed|ing|ure)?|[Ee]rror|[Ee]xception|[Ww]arning|WARN(?:ING)?|[Tt]imed out)\b/;
const PASSED = /^\s*(?:ok\b|PASS\b|--- PASS|[✓✔√])|\.\.\. ok$| PASSED\b/;
/** A word with a number, a path or a quotation in it: what differs between two lines of one kind. */
const VARYING_WORD = /(?<!\S)\S*?[\d/'"`]\S*/g;

/** Of a longer line, only this much on each side of the word is taken. */
const REACH = 300;
/** More lines of one kind than this are noise, of which a few samples are enough. */
const MOST_OF_A_KIND = 50;
const SAMPLES = 3;

interface Kind {
  count: number;
  spans: Span[];
}

/**
 * The lines within `range` that look like failures, the most telling first: marks before hints, and each word and
 * each kind of line in turn, so that thousands of look-alikes cannot crowd out the one that differs.
 */
export function findFailureLines(text: string, range: Span, withHints = true): Span[] {
  const byWord = new Map<string, Map<string, Kind>>();
  const hinted = new Set<string>();
  const words = new RegExp(`${MARKS.source}|${HINTS.source}`, 'g');
  words.lastIndex = range.start;
  for (let found = words.exec(text); found && found.index < range.end; found = words.exec(text)) {
    const span = lineAround(text, found.index);
    words.lastIndex = span.end;
    const line = text.slice(span.start, span.end).trimEnd();
    if (PASSED.test(line)) continue;
    const mark = MARKS.exec(line)?.[0];
    const word = mark ?? `hint ${found[0]}`;
    if (!mark) hinted.add(word);
    const kinds = byWord.get(word) ?? new Map<string, Kind>();
    const shape = line.replace(VARYING_WORD, '#');
    const kind = kinds.get(shape) ?? { count: 0, spans: [] };
    if (++kind.count <= MOST_OF_A_KIND) kind.spans.push(span);
    byWord.set(word, kinds.set(shape, kind));
  }
  const rank = (isHint: boolean): Span[] =>
    interleave(
      [...byWord].filter(([word]) => hinted.has(word) === isHint).map(([, kinds]) => rankKinds(kinds)),
    );
  return [...rank(false), ...(withHints ? rank(true) : [])];
}

function rankKinds(kinds: Map<string, Kind>): Span[] {
  const rarestFirst = [...kinds.values()].sort((a, b) => a.count - b.count);
  return interleave(
    rarestFirst.map(({ count, spans }) => (count > MOST_OF_A_KIND ? spans.slice(0, SAMPLES) : spans)),
  );
}

/** The first of each list, then the second of each, and so on. */
function interleave(lists: Span[][]): Span[] {
  const rounds: Span[][] = [];
  for (const list of lists) list.forEach((span, round) => (rounds[round] ??= []).push(span));
  return rounds.flat();
}

/** With its line end. */
function lineAround(text: string, at: number): Span {
  const from = Math.max(0, at - REACH);
  const ahead = text.slice(at, at + REACH);
  return {
    start: from + text.slice(from, at).lastIndexOf('\n') + 1,
    end: at + (ahead.indexOf('\n') + 1 || ahead.length),
  };
}
