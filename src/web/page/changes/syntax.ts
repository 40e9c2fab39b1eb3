// Syntax highlighting, in the few colours that the style sheet has.
import bash from 'refractor/bash';
import { refractor } from 'refractor/core';
import cpp from 'refractor/cpp';
import csharp from 'refractor/csharp';
import css from 'refractor/css';
import go from 'refractor/go';
import java from 'refractor/java';
import json from 'refractor/json';
import kotlin from 'refractor/kotlin';
import python from 'refractor/python';
import ruby from 'refractor/ruby';
import rust from 'refractor/rust';
import sql from 'refractor/sql';
import toml from 'refractor/toml';
import tsx from 'refractor/tsx';
import yaml from 'refractor/yaml';

/** A stretch of one line, and its class. */
export interface Span {
  start: number;
  end: number;
  className: string;
}

type Node = ReturnType<typeof refractor.highlight>['children'][number];

// `tsx` brings HTML, JavaScript and TypeScript with it, and `cpp` brings C.
for (const syntax of [
  bash,
  cpp,
  csharp,
  tsx,
  css,
  go,
  java,
  json,
  kotlin,
  python,
  ruby,
  rust,
  sql,
  toml,
  yaml,
])
  refractor.register(syntax);
refractor.alias({
  c: ['h'],
  cpp: ['cc', 'cxx', 'hpp'],
  css: ['scss'],
  javascript: ['cjs', 'mjs'],
  json: ['jsonc'],
  markup: ['vue', 'svelte'],
  rust: ['rs'],
  typescript: ['cts', 'mts'],
});
// This hook decodes HTML entities for a tooltip by way of `innerHTML`, which the page's security policy forbids.
delete (refractor as unknown as { hooks: { all: { wrap?: unknown } } }).hooks.all.wrap;

/** Prism's token types, by colour. */
const COLOURS = Object.entries({
  comment: ['comment', 'prolog', 'doctype'],
  keyword: ['keyword', 'atrule', 'important', 'directive'],
  string: ['string', 'char', 'regex', 'attr-value'],
  constant: ['number', 'boolean', 'constant', 'builtin', 'property', 'attr-name', 'key', 'symbol'],
  function: ['function', 'macro', 'annotation', 'decorator'],
  type: ['class-name', 'variable'],
  tag: ['tag', 'selector', 'table'],
  plain: ['interpolation', 'script'],
});

/** A grammar's patterns can take time that grows with the square of a line's length. */
const MAX_LINE_LENGTH = 1000;

/** The spans of each line. There are none if the file's language is unknown. */
export function highlightLines(lines: string[], path: string): Span[][] {
  const language = /\.(\w+)$/.exec(path)?.[1]?.toLowerCase() ?? '';
  if (!refractor.listLanguages().includes(language)) return [];
  const spans: Span[][] = [[]];
  let column = 0;

  function addText(text: string, colour: string | undefined): void {
    for (const [at, { length }] of text.split('\n').entries()) {
      if (at > 0) spans.push([]);
      const start = at > 0 ? 0 : column;
      column = start + length;
      if (colour) spans.at(-1)?.push({ start, end: column, className: `syntax-${colour}` });
    }
  }

  function addNode(node: Node, inherited?: string): void {
    if (node.type === 'text') addText(node.value, inherited);
    if (node.type !== 'element') return;
    const types = String(node.properties.className).split(',');
    const [colour = inherited] =
      COLOURS.find(([, names]) => names.some((name) => types.includes(name))) ?? [];
    for (const child of node.children) addNode(child, colour);
  }

  const source = lines.map((line) => (line.length > MAX_LINE_LENGTH ? '' : line)).join('\n');
  for (const node of refractor.highlight(source, language).children) addNode(node);
  return spans;
}
