import * as z from 'zod';
import { clip, plural } from '../../../workflows/protocol/text.ts';
import { parseJson } from '../../model/json.ts';
import { choiceFor, IGNORED, ignoredIf } from '../synonyms.ts';
import { tool, type FileContext } from '../tool.ts';
import { find, type Found } from './open.ts';
import { PAGE_CHARS, fitPage } from './page.ts';
import { argument, showPath, wholeNumber } from './paths.ts';
import { WALK, checkFileCount, ripgrepLines, type SearchContext } from './ripgrep.ts';
import { accessToRead, loadSavedOutput } from './saved-output.ts';
import { globFilter, nothingFound } from './search.ts';

const DEFAULT_LIMIT = 200;
const LINE_CHARS = 500;
/** Few enough for one command line, however long the paths. */
const FILES_PER_RUN = 100;
const MAX_PATHS = 50;

const pathList = z
  .array(argument)
  .refine(({ length }) => length > 0 && length <= MAX_PATHS, `must list 1 to ${MAX_PATHS} paths`);

const schema = z.strictObject({
  pattern: argument,
  path: z.union([argument, pathList]).optional(),
  glob: argument.optional().describe('Such as *.ts or !*.test.ts'),
  type: argument.optional().describe('ripgrep file type, such as py'),
  output: z.enum(['lines', 'files', 'count']).optional(),
  ignore_case: z.boolean().optional(),
  literal: z.boolean().optional(),
  word: z.boolean().optional(),
  multiline: z.boolean().optional(),
  context: wholeNumber(0).optional().describe('Lines around each match'),
  before: wholeNumber(0).optional(),
  after: wholeNumber(0).optional(),
  limit: wholeNumber(1).optional().describe(`Rows to show (${DEFAULT_LIMIT})`),
});
type Input = z.infer<typeof schema>;

const outputMode = choiceFor('output', { content: 'lines', files_with_matches: 'files' });

/** A list may come as a JSON string. `coerce` leaves that alone, since a string fits the schema too. */
const pathOrList = z.unknown().transform((sent) => {
  const list = z.array(z.string()).safeParse(typeof sent === 'string' ? parseJson(sent) : undefined);
  return { path: list.data ?? sent };
});

interface Hit {
  path: string;
  count: number;
}

/** What matched in the files, or in one saved output. */
interface Matches {
  hits: Hit[];
  show: (path: string) => string;
  context: SearchContext;
}

export const grepTool = tool({
  name: 'grep',
  description:
    'Search file contents with a ripgrep regex. Gives path:line:text by default. Skips binary and git-ignored files, unless path names them.',
  input: schema,
  synonyms: {
    ...{ output: outputMode, output_mode: outputMode, include: 'glob' },
    ...{ path: pathOrList, paths: pathOrList },
    ...{ '-i': 'ignore_case', ignoreCase: 'ignore_case', case_insensitive: 'ignore_case' },
    ...{ '-A': 'after', '-B': 'before', '-C': 'context', '-F': 'literal', '-w': 'word' },
    case_sensitive: z.boolean().transform((isSensitive) => ({ ignore_case: !isSensitive })),
    // 0 asks for all rows.
    head_limit: z.number().transform((rows) => ({ limit: rows || Number.MAX_SAFE_INTEGER })),
    offset: ignoredIf(0, 'Rows cannot be skipped. Narrow the search or raise limit'),
    '-n': IGNORED,
  },
  claudeName: 'Grep',
  category: 'search',
  ruleKind: 'read',
  toolsets: ['research', 'planning', 'audit'],
  readOnly: true,
  startsEarly: true,
  summary: ({ pattern, path }) => `grep ${pattern}${path ? ` in ${pathsOf(path).join(', ')}` : ''}`,
  access: ({ path }) => pathsOf(path).flatMap(accessToRead),
  async run(input, context) {
    const starts: Found[] = [];
    const outputs: Matches[] = [];
    const misses: string[] = [];
    for (const path of pathsOf(input.path)) {
      const stdin = await loadSavedOutput(path, context);
      const start = stdin === undefined ? await find(path, context) : undefined;
      if (start) starts.push(start);
      else outputs.push(await searchOutput(input, path, { ...context, stdin }));
      misses.push(start ? nothingFound(start, context) : `No matches in ${path}.`);
    }
    const all = [await searchFiles(input, starts, context), ...outputs];
    return {
      text: all.some(({ hits }) => hits.length > 0) ? await describeHits(input, all) : misses.join('\n'),
    };
  },
});

function pathsOf(path: Input['path'] = '.'): string[] {
  return [...new Set([path].flat())];
}

async function searchOutput(input: Input, shown: string, context: SearchContext): Promise<Matches> {
  const hits: Hit[] = [];
  for await (const { text } of ripgrepLines([...matchFlags(input), '--count', '--', '-'], context))
    hits.push({ path: '-', count: Number(text) });
  return { hits, show: () => shown, context };
}

/** The first pass runs on all cores and yields no text, so only files that may be read reach the second. */
async function searchFiles(input: Input, starts: Found[], context: FileContext): Promise<Matches> {
  const type = input.type ? [`--type=${input.type}`] : [];
  // By path, since one start may lie within another.
  const hits = new Map<string, Hit>();
  for (const start of starts) {
    const wanted = globFilter(input.glob, start.path, context.root);
    const args = [...WALK, ...type, ...matchFlags(input), '--count', '--', start.path];
    for await (const { path, text } of ripgrepLines(args, context)) {
      if (wanted(path) && context.mayRead(path))
        checkFileCount(hits.set(path, { path, count: Number(text) }).size);
    }
  }
  const sorted = [...hits.values()].sort((a, b) => (a.path < b.path ? -1 : 1));
  return { hits: sorted, show: (file) => showPath(file, context.root), context };
}

async function describeHits(input: Input, matches: Matches[]): Promise<string> {
  const { output = 'lines', limit = DEFAULT_LIMIT } = input;
  const hits = matches.flatMap(({ hits, show }) =>
    hits.map(({ path, count }) => ({ shown: show(path), count })),
  );
  const all =
    output === 'lines'
      ? await matchingLines({ ...input, limit }, matches)
      : hits.map(({ shown, count }) => shown + (output === 'count' ? `:${count}` : ''));
  const rows = fitPage(all.slice(0, limit));
  if (rows.length < all.length) {
    const total = hits.reduce((sum, hit) => sum + hit.count, 0);
    const advice = rows.length === limit ? 'Narrow the search or raise limit' : 'Narrow the search';
    rows.push(`[Cut short: ${plural(total, 'line')} in ${plural(hits.length, 'file')} matched. ${advice}.]`);
  }
  return rows.join('\n');
}

/** Stops one row past what can be shown. */
async function matchingLines(input: Input & { limit: number }, matches: Matches[]): Promise<string[]> {
  const flags = [
    ...matchFlags(input),
    ...[
      '--threads=1',
      '--line-number',
      '--text',
      `--before-context=${input.before ?? input.context ?? 0}`,
      `--after-context=${input.after ?? input.context ?? 0}`,
      '--no-context-separator',
    ],
    ...[`--max-columns=${4 * LINE_CHARS}`, '--max-columns-preview'],
  ];
  const rows: string[] = [];
  let room = PAGE_CHARS;
  for (const { hits, show, context } of matches) {
    for (let first = 0; first < hits.length; first += FILES_PER_RUN) {
      const files = hits.slice(first, first + FILES_PER_RUN).map((hit) => hit.path);
      for await (const { path, text } of ripgrepLines([...flags, '--', ...files], context)) {
        const separator = /^\d+-/.test(text) ? '-' : ':';
        const line = text.replace(/\r$/, '').replace(/(?<=^\d+.).*\0.*/s, '[binary data]');
        const row = show(path) + separator + clip(line, LINE_CHARS);
        room -= row.length + 1;
        if (rows.push(row) > input.limit || room < 0) return rows;
      }
    }
  }
  return rows;
}

function matchFlags({ pattern, ignore_case, literal, word, multiline }: Input): string[] {
  return [
    '--crlf',
    '--engine=auto',
    ...(ignore_case ? ['--ignore-case'] : []),
    ...(literal ? ['--fixed-strings'] : []),
    ...(word ? ['--word-regexp'] : []),
    ...(multiline ? ['--multiline', '--multiline-dotall'] : []),
    '--regexp',
    pattern,
  ];
}
