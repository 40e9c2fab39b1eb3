// Finds an old_string whose indentation or trailing space is wrong. All texts here have LF line ends.
import { learnIndentation, splitLine, type IndentPair, type Reindent } from './indentation.ts';
import { lineNumbers, placesOf, sharedEnds } from './replace.ts';

/** An edit that matches exactly: `old` stands at `place`. */
export interface Replacement {
  place: number;
  old: string;
  fresh: string;
}

export type LooseMatch =
  | { kind: 'none' }
  | { kind: 'ambiguous'; lines: number[] }
  /** It matches once, but there is no telling how the new lines should be indented. */
  | { kind: 'misnested' }
  | ({ kind: 'found' } & Replacement);

/** The matched text, as whole lines of the file less what lies `before` and `after` it. */
interface Block {
  lines: string[];
  before: number;
  after: number;
}

export function matchLoosely(text: string, old: string, fresh: string): LooseMatch {
  const [fileLines, oldLines] = [text.split('\n'), old.split('\n')];
  const wanted = stripLines(oldLines);
  if (!/[^\n]/.test(wanted)) return { kind: 'none' };
  // Space at either end of old_string stands for the end of a line, and never for space within one.
  const [first, last] = [splitLine(oldLines[0] ?? ''), splitLine(oldLines.at(-1) ?? '')];
  const opening = first.indent && first.text ? '\n' : '';
  const stripped = `\n${stripLines(fileLines)}\n`;
  const places = placesOf(opening + wanted + (last.trailing ? '\n' : ''), stripped)
    .map((place) => place + opening.length)
    // The two line ends that were added are no part of the file.
    .filter((place) => place > 0 && place + wanted.length < stripped.length);
  const numbers = lineNumbers(places, stripped).map((number) => number - 1);
  const [[place], [number]] = [places, numbers];
  if (place === undefined || number === undefined) return { kind: 'none' };
  if (places.length > 1) return { kind: 'ambiguous', lines: numbers };

  const end = place + wanted.length;
  const block = {
    lines: fileLines.slice(number - 1, number - 1 + oldLines.length),
    before: place - stripped.lastIndexOf('\n', place - 1) - 1,
    after: stripped.indexOf('\n', end) - end,
  };
  const restyled = restyle(block, oldLines, fresh.split('\n'), fileLines);
  if (!restyled) return { kind: 'misnested' };
  const lineStart = fileLines.slice(0, number - 1).reduce((sum, line) => sum + line.length + 1, 0);
  return { kind: 'found', ...restyled, place: lineStart + restyled.place };
}

function stripLines(lines: string[]): string {
  return lines.map((line) => splitLine(line).text).join('\n');
}

/** The edit in the file's own style, with its place counted from the start of the block. */
function restyle(block: Block, old: string[], fresh: string[], fileLines: string[]): Replacement | undefined {
  const pairs = old.map((line, index) => pairIndents(line, block.lines[index] ?? ''));
  const later = pairs.slice(1).filter((pair) => pair !== undefined);
  const opening = block.before === 0 && splitLine(old[0] ?? '').text ? pairs[0] : undefined;
  const learn = (known: IndentPair[]) => learnIndentation(known, [...old, ...fresh], fileLines);

  // A first line without indentation may have been copied from its first word, or moved left with all the others.
  const isFromFirstWord =
    opening?.given === '' &&
    (later.every(({ given, real }) => given === real) || !learn([opening, ...later]));
  const startsLine = opening !== undefined && !isFromFirstWord;
  const { place, real } = cutBlock(block, old, startsLine);
  const lines = keepsShape(old, fresh)
    ? fresh.map((line, index) => restyleLike(line, old[index] ?? '', real[index] ?? ''))
    : reindentLines({ old, real, fresh }, startsLine, learn(startsLine ? [opening, ...later] : later));
  return lines && { place, old: real.join('\n'), fresh: lines.join('\n') };
}

/** Blank lines say nothing of nesting. */
function pairIndents(givenLine: string, realLine: string): IndentPair | undefined {
  const [given, real] = [splitLine(givenLine), splitLine(realLine)];
  return givenLine && real.text ? { given: given.indent, real: real.indent } : undefined;
}

/** What each line of `old` stands for in the file, and where the first starts. */
function cutBlock(block: Block, old: string[], startsLine: boolean): { place: number; real: string[] } {
  const real = [...block.lines];
  const [given, last] = [splitLine(old.at(-1) ?? ''), splitLine(real.pop() ?? '')];
  const text = last.text.slice(0, last.text.length - block.after);
  real.push(old.at(-1) ? last.indent + text + (given.trailing ? last.trailing : '') : '');

  const first = block.lines[0] ?? '';
  const startsAtLineEnd = old[0] === '';
  const place = startsLine
    ? 0
    : startsAtLineEnd
      ? first.length
      : splitLine(first).indent.length + block.before;
  return { place, real: real.map((line, index) => (index === 0 ? line.slice(place) : line)) };
}

/** Whether only the text within lines changes, so that each keeps the indentation that it has. */
function keepsShape(old: string[], fresh: string[]): boolean {
  const shapeOf = (line = ''): string => (splitLine(line).text ? `${splitLine(line).indent}x` : line);
  return old.length === fresh.length && old.every((line, index) => shapeOf(line) === shapeOf(fresh[index]));
}

function restyleLike(fresh: string, old: string, real: string): string {
  const [{ text, trailing }, own] = [splitLine(fresh), splitLine(real)];
  return own.indent + text + (trailing === splitLine(old).trailing ? own.trailing : trailing);
}

function reindentLines(
  { old, real, fresh }: Record<'old' | 'real' | 'fresh', string[]>,
  startsLine: boolean,
  reindent: Reindent | undefined,
): string[] | undefined {
  if (!reindent) return undefined;
  // A line that is only context stays as the file has it.
  const [head, tail] = sharedEnds(old, fresh);
  const unchanged = new Map(old.slice(1, -1).map((line, index) => [line, real[index + 1]]));
  const lines = fresh.map((line, index) => {
    if (index < head) return line === '' && index === fresh.length - 1 ? '' : real[index];
    if (line === '' || (index === 0 && !startsLine)) return line;
    // The first line of `real` may lack its indentation.
    const twin = index + old.length - fresh.length;
    if (index >= fresh.length - tail && twin > 0) return real[twin];
    const { indent, text, trailing } = splitLine(line);
    if (!text && index < fresh.length - 1) return '';
    const own = reindent(indent);
    return unchanged.get(line) ?? (own === undefined ? undefined : own + text + trailing);
  });
  return lines.every((line) => line !== undefined) ? lines : undefined;
}
