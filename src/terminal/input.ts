// The text that is being typed, and what each key does to it. Pure.
import type { Key } from './keys.ts';
import { characters } from './rows.ts';

/** How many code units to scan for one character or word: more than either is likely to take. */
const REACH = 200;

export interface Input {
  /** The text on either side of the cursor. */
  before: string;
  after: string;
  /** The input history on either side of the entry being shown, oldest first. */
  older: string[];
  newer: string[];
}

export const NO_INPUT: Input = { before: '', after: '', older: [], newer: [] };

type Edit = (input: Input) => Input;
/** The distance from the cursor to a boundary, such as the start of a word. */
type Span = (input: Input) => number;

const characterBack: Span = ({ before }) => characters(before.slice(-REACH)).at(-1)?.length ?? 0;
const characterOn: Span = ({ after }) => characters(after.slice(0, REACH))[0]?.length ?? 0;
const wordBack: Span = ({ before }) => /\S*\s*$/.exec(before.slice(-REACH))?.[0].length ?? 0;
const wordOn: Span = ({ after }) => /^\s*\S*/.exec(after)?.[0].length ?? 0;
const lineBack: Span = ({ before }) => before.length - before.lastIndexOf('\n') - 1;
const lineOn: Span = ({ after }) => `${after}\n`.indexOf('\n');

const back =
  (span: Span): Edit =>
  (input) =>
    moved(input, -span(input));
const on =
  (span: Span): Edit =>
  (input) =>
    moved(input, span(input));
const cutBack =
  (span: Span): Edit =>
  (input) => ({ ...input, before: back(span)(input).before });
const cutOn =
  (span: Span): Edit =>
  (input) => ({ ...input, after: on(span)(input).after });

const BINDINGS: [names: string[], Edit][] = [
  [['left', 'ctrl+b'], back(characterBack)],
  [['right', 'ctrl+f'], on(characterOn)],
  [['ctrl+left', 'alt+left', 'alt+b'], back(wordBack)],
  [['ctrl+right', 'alt+right', 'alt+f'], on(wordOn)],
  [['home', 'ctrl+a'], back(lineBack)],
  [['end', 'ctrl+e'], on(lineOn)],
  [['up', 'ctrl+p'], up],
  [['down', 'ctrl+n'], down],
  [['backspace'], cutBack(characterBack)],
  [['delete', 'ctrl+d'], cutOn(characterOn)],
  [['ctrl+w', 'alt+backspace'], cutBack(wordBack)],
  [['alt+d'], cutOn(wordOn)],
  [['ctrl+u'], cutBack(lineBack)],
  [['ctrl+k'], cutOn(lineOn)],
  // Node calls a line feed, which is Ctrl-J, "enter".
  [['enter', 'alt+return'], (input) => ({ ...input, before: `${input.before}\n` })],
];

export function edit(input: Input, { name, text }: Key): Input {
  if (text !== undefined) return { ...input, before: input.before + text };
  return BINDINGS.find(([names]) => names.includes(name))?.[1](input) ?? input;
}

export function textOf({ before, after }: Input): string {
  return before + after;
}

export function withText(input: Input, text: string): Input {
  return { ...input, before: text, after: '' };
}

/** An empty input, from which Up brings the text back. */
export function cleared(input: Input): Input {
  const all = [...input.older, ...input.newer, textOf(input)];
  return { ...NO_INPUT, older: all.filter((text, at) => text.trim() !== '' && text !== all[at + 1]) };
}

function moved(input: Input, distance: number): Input {
  const [text, cursor] = [textOf(input), input.before.length + distance];
  return { ...input, before: text.slice(0, cursor), after: text.slice(cursor) };
}

function up(input: Input): Input {
  if (input.before.includes('\n'))
    return toColumnOf(input, back(lineBack)(moved(input, -lineBack(input) - 1)));
  const text = input.older.at(-1);
  if (text === undefined) return input;
  return { before: text, after: '', older: input.older.slice(0, -1), newer: [textOf(input), ...input.newer] };
}

function down(input: Input): Input {
  if (input.after.includes('\n')) return toColumnOf(input, moved(input, lineOn(input) + 1));
  const [text, ...newer] = input.newer;
  return text === undefined
    ? input
    : { before: text, after: '', older: [...input.older, textOf(input)], newer };
}

/** Moves `lineStart` along its line by as many characters as `from` is along its own. */
function toColumnOf(from: Input, lineStart: Input): Input {
  const column = characters(from.before.slice(from.before.length - lineBack(from))).length;
  const line = characters(lineStart.after.slice(0, lineOn(lineStart)));
  return moved(lineStart, line.slice(0, column).join('').length);
}
