// All that reaches a terminal is a `Text`, and `render` is the only way to turn one into characters. So no
// string, whoever wrote it, can carry an escape code or a direction override past it.
import { visible } from '../../workflows/protocol/text.ts';

const CODES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 };

/** What is false or undefined is left out. */
export type Text = string | number | false | undefined | Text[] | Styled | Block;

interface Styled {
  style: keyof typeof CODES;
  text: Text;
}

interface Block {
  lines: string[];
  margin: Text;
  /** Styles a part of `line`. */
  paint: (part: string, line: string) => Text;
}

interface Screen {
  colour?: boolean;
  /** Blocks are wrapped to this. */
  columns?: number;
}

export const bold = (...text: Text[]): Text => ({ style: 'bold', text });
export const dim = (...text: Text[]): Text => ({ style: 'dim', text });
export const red = (...text: Text[]): Text => ({ style: 'red', text });
export const green = (...text: Text[]): Text => ({ style: 'green', text });
export const yellow = (...text: Text[]): Text => ({ style: 'yellow', text });
export const cyan = (...text: Text[]): Text => ({ style: 'cyan', text });

export function render(text: Text, screen: Screen = {}, outer = ''): string {
  if (text === false || text === undefined) return '';
  if (typeof text !== 'object') return visible(String(text));
  if (Array.isArray(text)) return text.map((part) => render(part, screen, outer)).join('');
  if ('lines' in text) return render(layOut(text, screen.columns), screen, outer);
  if (!screen.colour) return render(text.text, screen);
  const start = `\x1b[${CODES[text.style]}m`;
  return `${start}${render(text.text, screen, outer + start)}\x1b[0m${outer}`;
}

/** Breaks a line after spaces where it can. Joined, the parts are the line again. */
export function wrap(line: string, columns = Infinity): string[] {
  if (line.length <= columns) return [line];
  const room = Math.max(columns, 10);
  return line.match(new RegExp(`.{1,${room}}$|.{0,${room - 1}} |.{${room}}`, 'gsu')) ?? [];
}

/** Only a line's first part gets the margin's mark, so that a wrapped line cannot be taken for two. */
function layOut({ lines, margin, paint }: Block, columns = Infinity): Text {
  const blank = ' '.repeat(render(margin).length);
  const rows = lines.flatMap((line) =>
    wrap(visible(line), columns - blank.length).map((part, at) => [
      at === 0 ? margin : blank,
      paint(part, line),
    ]),
  );
  return joined(rows, '\n');
}

/** JSON leaves direction overrides and C1 controls as they are. Escaped, they parse the same. */
export function renderJson(value: unknown, indent?: number): string {
  return JSON.stringify(value, null, indent).replace(/(?!\n)[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (character) =>
    character.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`),
  );
}

export function joined(parts: Text[], separator: Text): Text {
  return parts
    .filter((part) => part !== false && part !== undefined)
    .map((part, at) => [at > 0 && separator, part]);
}

/** Lines behind a margin, so that none of them can pass for Belay's own. */
export function block(text: string, margin: Text = '  ', paint: Block['paint'] = (part) => part): Text {
  return { lines: text.replace(/\n$/, '').split('\n'), margin, paint };
}

export function diffLine(part: string, line: string): Text {
  if (/^(diff |index |--- |\+\+\+ )/.test(line)) return bold(part);
  if (line.startsWith('@@')) return cyan(part);
  if (line.startsWith('+')) return green(part);
  return line.startsWith('-') ? red(part) : part;
}

/** Rows in aligned columns. The last column is not padded. */
export function table(rows: Text[][]): Text {
  const widths: number[] = [];
  for (const row of rows) {
    row.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, render(cell).length)));
  }
  const pad = (cell: Text, column: number): string =>
    ' '.repeat((widths[column] ?? 0) - render(cell).length + 2);
  return joined(
    rows.map((row) => row.map((cell, column) => [cell, column < row.length - 1 && pad(cell, column)])),
    '\n',
  );
}

/** A command to type, with arguments quoted for a shell where they need it. */
export function belay(...words: (string | number)[]): Text {
  const quoted = words.map(String).map((word) => {
    return /^[\w.:/@=+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
  });
  return cyan([process.env.BELAY_INVOKED_AS || 'belay', ...quoted].join(' '));
}
