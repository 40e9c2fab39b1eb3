import { extname } from 'node:path';
import { ToolError } from '../tool.ts';

/** The grammars that @ast-grep/napi carries, by file extension. */
const GRAMMARS = new Map<string, string>(
  Object.entries({
    JavaScript: ['js', 'jsx', 'mjs', 'cjs'],
    TypeScript: ['ts', 'mts', 'cts'],
    Tsx: ['tsx'],
    Css: ['css'],
    Html: ['html', 'htm'],
  }).flatMap(([grammar, extensions]) => extensions.map((extension) => [`.${extension}`, grammar] as const)),
);

const SCRIPTS = ['JavaScript', 'TypeScript', 'Tsx'];

const LANGUAGES = new Map([
  ['js', ['JavaScript']],
  ['jsx', ['JavaScript']],
  ['javascript', ['JavaScript']],
  ['ts', ['TypeScript', 'Tsx']],
  ['typescript', ['TypeScript', 'Tsx']],
  ['tsx', ['Tsx']],
  ['css', ['Css']],
  ['html', ['Html']],
]);

export const SUPPORTED =
  'ast_grep knows only js, ts, tsx, css and html. For other languages use grep and edit.';

export function grammarOf(path: string): string | undefined {
  return GRAMMARS.get(extname(path).toLowerCase());
}

/** The grammars that `lang` stands for. Without it: scripts, unless `files` holds none. */
export function chooseGrammars(lang: string | undefined, files: string[]): string[] {
  if (lang === undefined) {
    return files.some((file) => SCRIPTS.includes(grammarOf(file) ?? '')) ? SCRIPTS : ['Css', 'Html'];
  }
  const grammars = LANGUAGES.get(lang.toLowerCase());
  if (!grammars) throw new ToolError(`There is no parser for ${lang}. ${SUPPORTED}`);
  return grammars;
}
