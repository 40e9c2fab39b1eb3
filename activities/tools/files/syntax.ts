import { extname } from 'node:path';
import { oneLine } from '../../../workflows/protocol/text.ts';
import type { FileChange } from '../../runner/jobs.ts';
import { grammarOf, parse } from './ast-languages.ts';
import { decode, withLf } from './encoding.ts';
import { showPath } from './paths.ts';
import { lineNumbers } from './replace.ts';

const FILES_LISTED = 10;
/** Searching a larger tree would hold up the worker. */
const MAX_CHECKED_BYTES = 256 * 1024;

/** Valid code that the grammars do not know: a bare `&` in JSX, import attributes, variance, and CSS layers. */
const NEWER_SYNTAX =
  /<\w[^&]*&(?!&)|export type \*|['"] (with|assert) \{|[<,] ?(in|out) \w|^@import .*\b(layer|supports)\b/;

/** `line` counts from 1. */
interface Flaw {
  line: number;
  what: string;
}

type Checker = (text: string) => Promise<Flaw[]>;

const FORMATS: Partial<Record<string, Checker>> = {
  '.json': checkJson,
  '.jsonc': checkJson,
  '.yaml': checkYaml,
  '.yml': checkYaml,
};

/**
 * A line for each file that the changes leave with more syntax errors than it had. Counting, rather than asking for none,
 * keeps quiet about a dialect that the parser does not know.
 */
export async function describeSyntaxErrors(changes: FileChange[], root: string): Promise<string[]> {
  const rows: string[] = [];
  for (const { path, moveTo = path, before, after } of changes) {
    const check = checkerFor(moveTo);
    if (!check || Math.max(after.length, before?.length ?? 0) > MAX_CHECKED_BYTES) continue;
    const text = textOf(after);
    const flaws = await check(text);
    const [first] = flaws;
    if (!first) continue;
    const earlier = before ? await check(textOf(before)) : [];
    if (flaws.length <= earlier.length) continue;
    const known = new Set(earlier.map(({ what }) => what));
    const { line, what } = flaws.find((flaw) => !known.has(flaw.what)) ?? first;
    rows.push(`Syntax error at ${showPath(moveTo, root)}:${line}: ${what}`);
    if (rows.length === FILES_LISTED) return [...rows, '[There may be more.]'];
  }
  return rows;
}

function textOf(bytes: Uint8Array): string {
  return withLf(decode(Buffer.from(bytes)));
}

function checkerFor(path: string): Checker | undefined {
  const grammar = grammarOf(path);
  // Most HTML files are templates, in some language of their own.
  if (grammar && grammar !== 'Html') return (text) => checkCode(grammar, text);
  return FORMATS[extname(path).toLowerCase()];
}

/** The parser marks what it had to skip as `ERROR`, and adds an empty token for what it had to assume. */
async function checkCode(grammar: string, text: string): Promise<Flaw[]> {
  const nodes = (await parse(grammar, text)).findAll({ rule: { any: [{ kind: 'ERROR' }, { regex: '^$' }] } });
  const lines = nodes.length > 0 ? text.split('\n') : [];
  return nodes.flatMap((node) => {
    const line = node.range().start.line + 1;
    const kind = String(node.kind());
    if (NEWER_SYNTAX.test(lines[line - 1] ?? '')) return [];
    if (kind === 'ERROR') return { line, what: `cannot parse ${oneLine(node.text(), 80)}` };
    if (!node.isNamed() || kind.endsWith('identifier')) return { line, what: `missing ${kind}` };
    return kind === 'block' ? { line, what: 'missing an indented block' } : [];
  });
}

/** With comments and trailing commas, which many tools take. */
async function checkJson(text: string): Promise<Flaw[]> {
  const { printParseErrorCode, visit } = await import('jsonc-parser');
  const flaws: Flaw[] = [];
  const options = { allowTrailingComma: true, allowEmptyContent: true };
  visit(
    text,
    {
      onError: (code, _offset, _length, line) =>
        flaws.push({ line: line + 1, what: printParseErrorCode(code) }),
    },
    options,
  );
  return flaws;
}

async function checkYaml(text: string): Promise<Flaw[]> {
  const { parseAllDocuments } = await import('yaml');
  const errors = parseAllDocuments(text, { prettyErrors: false, uniqueKeys: false })
    .flatMap(({ errors }) => errors)
    .sort((a, b) => a.pos[0] - b.pos[0]);
  const lines = lineNumbers(
    errors.map(({ pos }) => pos[0]),
    text,
  );
  return errors.map(({ message }, index) => ({ line: lines[index] ?? 1, what: oneLine(message, 120) }));
}
