import type { NapiConfig, SgNode } from '@ast-grep/napi';
import { createRequire } from 'node:module';
import { extname } from 'node:path';
import { ToolError } from '../tool.ts';

/** Larger files are generated, and matching in them would hold up the worker. */
export const MAX_PARSED_BYTES = 2 ** 20;

const EXTENSIONS = {
  JavaScript: ['js', 'jsx', 'mjs', 'cjs'],
  TypeScript: ['ts', 'mts', 'cts'],
  Tsx: ['tsx'],
  Python: ['py', 'pyi'],
  Go: ['go'],
  Rust: ['rs'],
  Java: ['java'],
  Css: ['css'],
  Html: ['html', 'htm'],
};

/** The grammars that @ast-grep/napi does not carry. Each is a package. */
const ADDED = ['Python', 'Go', 'Rust', 'Java'];
const MARKUP = ['Css', 'Html'];

const GRAMMARS = new Map(
  Object.entries(EXTENSIONS).flatMap(([grammar, extensions]) =>
    extensions.map((one) => [one, grammar] as const),
  ),
);

export const SUPPORTED =
  'ast_grep knows only js, ts, tsx, python, go, rust, java, css and html. For other languages use grep and edit.';

let parser: ReturnType<typeof loadParser> | undefined;

export function grammarOf(path: string): string | undefined {
  return GRAMMARS.get(extname(path).slice(1).toLowerCase());
}

/** The grammars that `lang` stands for. Without it: those of code, unless `files` holds none. */
export function chooseGrammars(lang: string | undefined, files: string[]): string[] {
  const all = Object.keys(EXTENSIONS);
  if (lang === undefined) {
    const code = all.filter((grammar) => !MARKUP.includes(grammar));
    return files.some((file) => code.includes(grammarOf(file) ?? '')) ? code : MARKUP;
  }
  const name = lang.toLowerCase();
  const grammar = GRAMMARS.get(name) ?? all.find((one) => one.toLowerCase() === name);
  if (!grammar) throw new ToolError(`There is no parser for ${lang}. ${SUPPORTED}`);
  return grammar === 'TypeScript' ? [grammar, 'Tsx'] : [grammar];
}

export async function parse(grammar: string, text: string): Promise<SgNode> {
  const { parseAsync } = await (parser ??= loadParser());
  return (await parseAsync(grammar, text)).root();
}

/** On its own, Go reads `fmt.Println(x)` as a conversion to a type, so a call is parsed inside a function. */
export async function matcherFor(grammar: string, pattern: string): Promise<string | NapiConfig> {
  if (grammar !== 'Go') return pattern;
  const inFunction = (code: string): string => `func _() {\n${code}\n}`;
  const plain = pattern.trim().replaceAll('$', '_');
  const selector = 'call_expression';
  const isCall =
    (await parse(grammar, inFunction(plain))).find({ rule: { kind: selector } })?.text() === plain;
  return isCall ? { rule: { pattern: { context: inFunction(pattern), selector } } } : pattern;
}

async function loadParser() {
  const napi = await import('@ast-grep/napi');
  const load = createRequire(import.meta.url);
  type Registration = Parameters<typeof napi.registerDynamicLanguage>[0][string];
  napi.registerDynamicLanguage(
    Object.fromEntries(
      ADDED.map((name) => [name, load(`@ast-grep/lang-${name.toLowerCase()}`) as Registration]),
    ),
  );
  return napi;
}
