import { Lexer, type MarkedToken, type Token, Tokenizer, type Tokens } from 'marked';
import { type Text, bold, cyan, dim, joined, render } from '../../cli/text.ts';
import { widthOf } from '../rows.ts';

// The parser's time grows faster than its input, and its stack with the nesting. Past these, text is shown as it is.
const LENGTH_LIMIT = 100_000;
const PARAGRAPH_LIMIT = 3000;
const TOO_DEEP = /(?:>|[>*+-] +|\d{1,9}[.)] +){20}/;

/** Link definitions are left as text, so that nothing that the model wrote goes unshown. */
class ShowingTokenizer extends Tokenizer {
  override def(): undefined {
    return undefined;
  }
}

/** The lines of `source`, styled. With `last`, only as many blocks from its end as give that many lines. */
export function markdown(source: string, columns: number, last = Infinity): Text[] {
  const text = source.replaceAll('\r\n', '\n').trim();
  if (text === '') return [];
  if (text.length > LENGTH_LIMIT || TOO_DEEP.test(text)) return text.split('\n').slice(-last);
  const tokens = new Lexer({ gfm: true, tokenizer: new ShowingTokenizer() }).blockTokens(text, []);
  return blocks(tokens, columns, [''], last).slice(-last);
}

function blocks(tokens: Token[], columns: number, gap: Text[], last = Infinity): Text[] {
  const parts: Text[][] = [];
  let count = 0;
  for (const token of (tokens as MarkedToken[]).toReversed()) {
    if (count >= last) break;
    if (token.type === 'space') continue;
    const lines = blockLines(token, columns);
    parts.push(count === 0 ? lines : [...lines, ...gap]);
    count += lines.length;
  }
  return parts.reverse().flat();
}

function blockLines(token: MarkedToken, columns: number): Text[] {
  switch (token.type) {
    case 'heading':
      return inlineLines(token.text).map((line) => bold(line));
    case 'paragraph':
    case 'text':
      return inlineLines(token.text);
    case 'code':
      return token.text.split('\n').map((line) => ['  ', cyan(line)]);
    case 'blockquote':
      return blocks(token.tokens, columns - 2, ['']).map((line) => [dim('│ '), line]);
    case 'list':
      return token.items.flatMap((item, at) =>
        listItem(item, token.ordered ? `${+token.start + at}. ` : '• ', columns),
      );
    case 'table':
      return tableLines(token, columns);
    case 'hr':
      return [dim('─'.repeat(Math.max(1, Math.min(columns, 40))))];
    default:
      return token.raw.trimEnd().split('\n');
  }
}

function listItem({ tokens, task, checked }: Tokens.ListItem, bullet: string, columns: number): Text[] {
  const [first = '', ...rest] = blocks(tokens, columns - bullet.length, []);
  const box = task && (checked ? '[x] ' : '[ ] ');
  return [[dim(bullet), box, first], ...rest.map((line) => [' '.repeat(bullet.length), line])];
}

/** A table too wide for the screen becomes a list of its rows. */
function tableLines({ header, rows }: Tokens.Table, columns: number): Text[] {
  const cellsOf = (row: Tokens.TableCell[]): Text[] => row.map(({ text }) => inlineLines(text));
  const [names, body] = [cellsOf(header), rows.map(cellsOf)];
  const size = (cell: Text): number => widthOf(render(cell));
  const widths = names.map((name, at) =>
    body.reduce((most, row) => Math.max(most, size(row[at])), size(name)),
  );
  if (body.length > 0 && widths.reduce((sum, width) => sum + width + 2, -2) > columns) {
    return body.flatMap((row) => row.map((cell, at) => [dim(at ? '  ' : '• '), bold(names[at], ': '), cell]));
  }
  const padding = (cell: Text, at: number): Text =>
    at < names.length - 1 && ' '.repeat((widths[at] ?? 0) - size(cell));
  const line = (row: Text[]): Text =>
    joined(
      row.map((cell, at) => [cell, padding(cell, at)]),
      '  ',
    );
  return [bold(line(names)), dim(line(widths.map((width) => '─'.repeat(width)))), ...body.map(line)];
}

function inlineLines(text: string): Text[] {
  const lines = text.split('\n');
  return text.length > PARAGRAPH_LIMIT ? lines : lines.map((line) => inline(Lexer.lexInline(line)));
}

function inline(tokens: Token[]): Text {
  return (tokens as MarkedToken[]).map((token): Text => {
    switch (token.type) {
      case 'strong':
      case 'em':
        return bold(inline(token.tokens));
      case 'codespan':
        return cyan(token.text);
      case 'link':
        return token.raw.startsWith('[') ? [inline(token.tokens), dim(` (${token.href})`)] : token.raw;
      case 'escape':
        return token.text;
      default:
        return token.raw;
    }
  });
}
