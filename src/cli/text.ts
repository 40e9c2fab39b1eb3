// All that reaches a terminal is a `Text`, and `render` is the only way to turn one into characters. So no
// string, whoever wrote it, can carry an escape code or a direction override past it.
import { visible } from '../../workflows/protocol/text.ts';

const CODES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 };

/** What is false or undefined is left out. */
export type Text = string | number | false | undefined | Text[] | { style: keyof typeof CODES; text: Text };

export const bold = (...text: Text[]): Text => ({ style: 'bold', text });
export const dim = (...text: Text[]): Text => ({ style: 'dim', text });
export const red = (...text: Text[]): Text => ({ style: 'red', text });
export const green = (...text: Text[]): Text => ({ style: 'green', text });
export const yellow = (...text: Text[]): Text => ({ style: 'yellow', text });
export const cyan = (...text: Text[]): Text => ({ style: 'cyan', text });

export function render(text: Text, colour = false, outer = ''): string {
  if (text === false || text === undefined) return '';
  if (typeof text !== 'object') return visible(String(text));
  if (Array.isArray(text)) return text.map((part) => render(part, colour, outer)).join('');
  if (!colour) return render(text.text);
  const start = `\x1b[${CODES[text.style]}m`;
  return `${start}${render(text.text, colour, outer + start)}\x1b[0m${outer}`;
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
export function block(
  text: string,
  margin: Text = '  ',
  style: (line: string) => Text = (line) => line,
): Text {
  const lines = text.replace(/\n$/, '').split('\n');
  return joined(
    lines.map((line) => [margin, style(line)]),
    '\n',
  );
}

export function diffLine(line: string): Text {
  if (/^(diff |index |--- |\+\+\+ )/.test(line)) return bold(line);
  if (line.startsWith('@@')) return cyan(line);
  if (line.startsWith('+')) return green(line);
  return line.startsWith('-') ? red(line) : line;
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
  return cyan(['belay', ...quoted].join(' '));
}
