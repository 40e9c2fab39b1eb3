// Carries lines from the indentation that a model wrote into the one that a file has.

/** One level of nesting, as the model wrote it and as it is in the file. */
export interface IndentPair {
  given: string;
  real: string;
}

/** Undefined for an indentation that has no counterpart, such as one left of the margin. */
export type Reindent = (given: string) => string | undefined;

/** Only for comparing widths. */
const TAB_WIDTH = 4;
const USUAL_STEPS = [2, 4, 3, 8];

/** A line's parts. Only spaces and tabs count: in a file that is not UTF-8, other bytes are parts of characters. */
export function splitLine(line: string): { indent: string; text: string; trailing: string } {
  const isSpace = (at: number): boolean => line[at] === ' ' || line[at] === '\t';
  let [start, end] = [0, line.length];
  while (isSpace(start)) start++;
  while (end > start && isSpace(end - 1)) end--;
  return { indent: line.slice(0, start), text: line.slice(start, end), trailing: line.slice(end) };
}

/** Undefined if the pairs disagree on how the lines nest. The lines show what one level is on each side. */
export function learnIndentation(
  pairs: IndentPair[],
  givenLines: string[],
  fileLines: string[],
): Reindent | undefined {
  if (pairs.every(({ given, real }) => given === real)) return (given) => given;
  const distinct = new Map(pairs.map((pair) => [`${pair.given}|${pair.real}`, pair]));
  const levels = [...distinct.values()].sort((a, b) => widthOf(a.given) - widthOf(b.given));
  const rises = levels.slice(1).map((level, index) => ({
    given: widthOf(level.given) - widthOf(levels[index]?.given),
    real: widthOf(level.real) - widthOf(levels[index]?.real),
  }));
  if (rises.some(({ given, real }) => Math.sign(given) !== Math.sign(real))) return undefined;

  const unit = unitOf(levels, fileLines);
  const step =
    rises.map(({ given, real }) => given / (real / widthOf(unit))).find((one) => USUAL_STEPS.includes(one)) ??
    usualStep(givenLines) ??
    widthOf(unit);
  return (given) => {
    const base =
      levels.find((level) => level.given === given) ??
      levels.findLast((level) => widthOf(level.given) <= widthOf(given)) ??
      levels[0];
    const offset = widthOf(given) - widthOf(base?.given);
    const depth = Math.floor(offset / step);
    const alignment = ' '.repeat(offset - depth * step);
    const shift = unit.repeat(Math.abs(depth));
    if (depth >= 0) return shift + (base?.real ?? '') + alignment;
    return base?.real.startsWith(shift) ? base.real.slice(shift.length) + alignment : undefined;
  };
}

/** One level in the file: a tab or some spaces, as at the match if that is indented. */
function unitOf(levels: IndentPair[], fileLines: string[]): string {
  const isIndented = (line: string): boolean => /^[ \t]/.test(line);
  const own = levels.map(({ real }) => real).filter(isIndented);
  const sample = own.length > 0 ? own : fileLines.filter(isIndented);
  if (2 * sample.filter((line) => line.startsWith('\t')).length > sample.length) return '\t';
  return ' '.repeat(usualStep(fileLines) ?? TAB_WIDTH);
}

/** The width by which the indentation most often changes from one line to the next. */
function usualStep(lines: string[]): number | undefined {
  const counts = new Map<number, number>();
  let previous: number | undefined;
  for (const line of lines) {
    const { indent, text } = splitLine(line);
    if (!text) continue;
    const width = widthOf(indent);
    const change = Math.abs(width - (previous ?? width));
    counts.set(change, (counts.get(change) ?? 0) + 1);
    previous = width;
  }
  const seen = USUAL_STEPS.filter((step) => counts.has(step));
  return seen.sort((a, b) => (counts.get(b) ?? 0) - (counts.get(a) ?? 0))[0];
}

function widthOf(indent = ''): number {
  return indent.replaceAll('\t', ' '.repeat(TAB_WIDTH)).length;
}
