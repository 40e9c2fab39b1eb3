import type { SgNode } from '@ast-grep/napi';
import { ToolError } from '../tool.ts';
import { checkInsertion, type TextFile, usualLineEnd } from './encoding.ts';
import { MAX_FILE_BYTES } from './open.ts';

const VARIABLE = /\${1,3}([A-Z_][A-Z0-9_]*)|\${3}/g;
const MAX_NESTING = 500;

interface Span {
  start: number;
  end: number;
}

interface Match extends Span {
  node: SgNode;
  inner: Match[];
}

/** A misspelt variable would otherwise delete code in silence. */
export function checkVariables(pattern: string, rewrite: string): void {
  const captured = new Set([...pattern.matchAll(VARIABLE)].map(([whole]) => whole));
  for (const [whole, name] of rewrite.matchAll(VARIABLE)) {
    if (name && !name.startsWith('_') && captured.has(whole)) continue;
    throw new ToolError(
      `rewrite uses ${whole}, which pattern does not capture. Write the same $NAME or $$$NAME in both; $_ and a bare $$$ capture nothing.`,
    );
  }
}

/** The file's text with `rewrite` for each node. A match within captured code is rewritten too. */
export function rewriteMatches(
  file: TextFile,
  nodes: SgNode[],
  pattern: string,
  rewrite: string,
  shown = 'A file that matches',
): string {
  checkInsertion(file, rewrite, shown);
  const { text } = file;
  const template = file.spell(rewrite);
  const lineEnd = usualLineEnd(text);
  // `let $A = $B` matches a statement with its semicolon, which the rewrite does not mean to drop.
  const keepsSemicolon =
    rewrite.trim() !== '' && ![pattern, rewrite].some((code) => code.trimEnd().endsWith(';'));

  function copy({ start, end }: Span, matches: Match[], depth: number): string {
    let result = '';
    let done = start;
    for (const match of matches) {
      if (match.start < done || match.end > end) continue;
      result = checkLength(result + text.slice(done, match.start) + fill(match, depth + 1));
      done = match.end;
    }
    return result + text.slice(done, end);
  }

  function fill(match: Match, depth: number): string {
    if (depth > MAX_NESTING)
      throw new ToolError(`Matches nest more than ${MAX_NESTING} deep. Narrow the pattern.`);
    let capturesEnd = false;
    // Working out a repeated variable again would double the time at each level of nesting.
    const values = new Map<string, string>();
    const filled = template
      .replace(/\r?\n/g, () => lineEnd + indentAt(text, match.start))
      .replace(VARIABLE, (whole, name: string) => {
        const span = captureOf(match.node, name, whole.startsWith('$$$'));
        capturesEnd ||= span?.end === match.end;
        const value = values.get(whole) ?? (span ? copy(span, match.inner, depth) : '');
        values.set(whole, value);
        return value;
      });
    const endsStatement = text[match.end - 1] === ';' && !capturesEnd;
    return keepsSemicolon && endsStatement ? `${filled};` : filled;
  }

  return copy({ start: 0, end: text.length }, nest(nodes), 0);
}

/** Nodes come in document order, each before those inside it. */
function nest(nodes: SgNode[]): Match[] {
  const top: Match[] = [];
  const open: Match[] = [];
  for (const node of nodes) {
    const match: Match = { ...spanOf(node), node, inner: [] };
    while ((open.at(-1)?.end ?? Infinity) <= match.start) open.pop();
    (open.at(-1)?.inner ?? top).push(match);
    open.push(match);
  }
  return top;
}

/** From the first captured node to the last, so that the comments and spacing between them stay. */
function captureOf(node: SgNode, name: string, many: boolean): Span | undefined {
  const nodes = many ? node.getMultipleMatches(name) : [node.getMatch(name)];
  const [first, last] = [nodes[0], nodes.at(-1)];
  if (!first || !last) return undefined;
  // What follows a line comment must not join it.
  const isLineComment = String(last.kind()).endsWith('comment') && /^(\/\/|#)/.test(last.text());
  const next = isLineComment ? last.next() : null;
  return { start: spanOf(first).start, end: next ? spanOf(next).start : spanOf(last).end };
}

/** The binding counts in UTF-16 units, as strings do. */
export function spanOf(node: SgNode): Span {
  const { start, end } = node.range();
  return { start: start.index, end: end.index };
}

function indentAt(text: string, at: number): string {
  return /^[ \t]*/.exec(text.slice(text.lastIndexOf('\n', at) + 1, at))?.[0] ?? '';
}

/** A rewrite that repeats a variable doubles at each level of nesting. */
function checkLength(text: string): string {
  if (text.length > MAX_FILE_BYTES)
    throw new ToolError('The rewrite makes a file too large. Narrow the pattern.');
  return text;
}
