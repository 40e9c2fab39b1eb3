// What a call is about: a file and its server, a symbol in it, and the other files that may be concerned.
import { extname, relative } from 'node:path';
import { someOf } from '../../../workflows/protocol/text.ts';
import { isInside } from '../../permissions/paths.ts';
import { asTextFile } from '../files/encoding.ts';
import { find, load, type Found } from '../files/open.ts';
import { listFiles, ripgrep, WALK } from '../files/ripgrep.ts';
import type { SessionContext } from '../session/context.ts';
import { ToolError } from '../tool.ts';
import { LanguageClient } from './client.ts';
import type { Spot } from './protocol.ts';
import { serverFor } from './servers.ts';
import type { Input } from './tool.ts';

/** The most files that a server is shown for one question. */
export const MAX_RELATED = 5000;

const NAME_CHARACTER = String.raw`[\p{ID_Continue}$]`;

export interface Target extends Found {
  /** From the top of the workspace. */
  name: string;
  /** The file itself, or those in the folder that have a server. */
  sources: string[];
  client: LanguageClient;
}

export async function findTarget(given: string, context: SessionContext): Promise<Target> {
  const { settings } = context.work.spec;
  const found = await find(given, context);
  if (!isInside(context.root, found.path)) throw new ToolError(`${found.shown} is outside the workspace.`);
  const isFolder = found.stats.isDirectory();
  const sources = isFolder
    ? await listFiles(found.path, (file) => serverFor(file, settings) !== undefined, context)
    : [found.path];
  const [first = ''] = sources;
  const server = serverFor(first, settings);
  if (!server) {
    const what = isFolder ? `any file in ${found.shown}` : `${extname(first) || found.shown} files`;
    throw new ToolError(
      `There is no language server for ${what}. Use grep and ast_grep. The user can add one with the lsp setting.`,
    );
  }
  const client = new LanguageClient(server, first, context);
  return { ...found, name: relative(context.root, found.path), sources, client };
}

/**
 * Finds the symbol that the model means. `symbol` may hold the text before the name, as in `user.id`, to tell it from
 * another on the same line. Without a line, it is the one that the file declares, or the only one.
 */
export async function findSymbol(
  target: Target,
  { action, symbol, line }: Input,
): Promise<Spot & { name: string }> {
  const wanted = symbol?.trim().replace(/\(\)$/, '') ?? '';
  const name = new RegExp(`#?${NAME_CHARACTER}+[?!]?$`, 'u').exec(wanted)?.[0];
  if (!name) throw new ToolError(`${action} needs symbol, a name such as parseDate, and its line.`);
  const text = asTextFile(await load(target))?.text ?? '';
  const find = (words: string) =>
    occurrences(words, text).map((one) => ({ ...one, offset: one.end - name.length }));
  const exact = find(wanted);
  const all = exact.length > 0 ? exact : find(name);
  const lines = [...new Set(all.map((one) => one.line))];
  if (lines.length === 0) throw new ToolError(`${name} is not in ${target.shown}.`);

  const chosen = line ?? (lines.length === 1 ? lines[0] : await findDeclaredLine(target, name, lines));
  const found = all.find((one) => one.line === chosen);
  if (found) return { path: target.name, offset: found.offset, name };
  const where = `It is on these lines of ${target.shown}: ${someOf(lines.map(String), 30)}.`;
  throw new ToolError(
    `${line ? `${wanted} is not on line ${line}.` : `Give the line of ${wanted}.`} ${where}`,
  );
}

async function findDeclaredLine(
  { client, name: path }: Target,
  name: string,
  lines: number[],
): Promise<number | undefined> {
  // gopls names a method with its receiver: `(*T).name`.
  const named = (await client.ask('outline', { path })).filter(
    (entry) => entry.name.split('.').at(-1) === name,
  );
  const declared = named.filter(({ depth }) => named.every((other) => depth <= other.depth));
  return declared.length === 1 ? lines.find((line) => line === declared[0]?.line) : undefined;
}

/** Where `words` stand in `text`, and not as part of a longer name. */
export function occurrences(words: string, text: string): { line: number; end: number }[] {
  const escaped = words.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');
  const pattern = new RegExp(`\\n|(?<!${NAME_CHARACTER})${escaped}(?!${NAME_CHARACTER})`, 'gu');
  let line = 1;
  return [...text.matchAll(pattern)].flatMap(({ 0: match, index }) => {
    if (match !== '\n') return { line, end: index + match.length };
    line++;
    return [];
  });
}

/** The readable, unignored files in which one of `words` stands. */
export async function filesMentioning(words: string[], context: SessionContext): Promise<string[]> {
  const patterns = words.flatMap((word) => ['--regexp', word]);
  const args = [
    ...WALK,
    '--files-with-matches',
    '--fixed-strings',
    '--word-regexp',
    ...patterns,
    '--',
    context.root,
  ];
  const files: string[] = [];
  for await (const file of ripgrep(args, '\0', context)) if (context.mayRead(file)) files.push(file);
  return files.sort();
}

/** Those of `files` that the target's server serves, by the names that it knows. */
export function relatedAmong(files: string[], { client }: Target, { root }: SessionContext): string[] {
  const related = files.filter((file) => client.serves(file));
  if (related.length > MAX_RELATED) {
    throw new ToolError(
      `That name is in ${related.length} files, and lsp takes ${MAX_RELATED}. Use grep and ast_grep.`,
    );
  }
  return related.map((file) => relative(root, file));
}
