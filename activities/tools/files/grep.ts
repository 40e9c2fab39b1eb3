import * as z from 'zod';
import { clip, plural } from '../../../workflows/protocol/text.ts';
import { choiceFor, IGNORED, ignoredIf } from '../synonyms.ts';
import { tool, type FileContext } from '../tool.ts';
import { find } from './open.ts';
import { PAGE_CHARS, fitPage } from './page.ts';
import { argument, showPath, wholeNumber } from './paths.ts';
import { WALK, checkFileCount, ripgrepLines, type SearchContext } from './ripgrep.ts';
import { accessToRead, loadSavedOutput } from './saved-output.ts';
import { globFilter, nothingFound } from './search.ts';

const DEFAULT_LIMIT = 200;
const LINE_CHARS = 500;
/** Few enough for one command line, however long the paths. */
const FILES_PER_RUN = 100;

const schema = z.strictObject({
  pattern: argument,
  path: argument.optional().describe('File or folder'),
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

interface Hit {
  path: string;
  count: number;
}

type ShowPath = (path: string) => string;

export const grepTool = tool({
  name: 'grep',
  description:
    'Search file contents with a ripgrep regex. Gives path:line:text by default. Skips binary and git-ignored files, unless path names them.',
  input: schema,
  synonyms: {
    ...{ output: outputMode, output_mode: outputMode, include: 'glob' },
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
  summary: ({ pattern, path }) => `grep ${pattern}${path ? ` in ${path}` : ''}`,
  access: ({ path = '.' }) => accessToRead(path),
  async run(input, context) {
    const { path = '.' } = input;
    const stdin = await loadSavedOutput(path, context);
    if (stdin !== undefined) return { text: await searchOutput(input, path, { ...context, stdin }) };
    const start = await find(path, context);
    const hits = await countMatches(input, start.path, context);
    if (hits.length === 0) return { text: nothingFound(start, context) };
    return { text: await describeHits(input, hits, (file) => showPath(file, context.root), context) };
  },
});

async function searchOutput(input: Input, shown: string, context: SearchContext): Promise<string> {
  const hits: Hit[] = [];
  for await (const { text } of ripgrepLines([...matchFlags(input), '--count', '--', '-'], context))
    hits.push({ path: '-', count: Number(text) });
  return hits.length === 0 ? `No matches in ${shown}.` : describeHits(input, hits, () => shown, context);
}

async function describeHits(
  input: Input,
  hits: Hit[],
  show: ShowPath,
  context: SearchContext,
): Promise<string> {
  const { output = 'lines', limit = DEFAULT_LIMIT } = input;
  const all =
    output === 'lines'
      ? await matchingLines({ ...input, limit }, hits, show, context)
      : hits.map(({ path, count }) => show(path) + (output === 'count' ? `:${count}` : ''));
  const rows = fitPage(all.slice(0, limit));
  if (rows.length < all.length) {
    const total = hits.reduce((sum, hit) => sum + hit.count, 0);
    const advice = rows.length === limit ? 'Narrow the search or raise limit' : 'Narrow the search';
    rows.push(`[Cut short: ${plural(total, 'line')} in ${plural(hits.length, 'file')} matched. ${advice}.]`);
  }
  return rows.join('\n');
}

/** The first pass runs on all cores and yields no text, so only files that may be read reach the second. */
async function countMatches(input: Input, start: string, context: FileContext): Promise<Hit[]> {
  const wanted = globFilter(input.glob, start, context.root);
  const type = input.type ? [`--type=${input.type}`] : [];
  const args = [...WALK, ...type, ...matchFlags(input), '--count', '--', start];
  const hits: Hit[] = [];
  for await (const { path, text } of ripgrepLines(args, context)) {
    if (wanted(path) && context.mayRead(path)) checkFileCount(hits.push({ path, count: Number(text) }));
  }
  return hits.sort((a, b) => (a.path < b.path ? -1 : 1));
}

/** Stops one row past what can be shown. */
async function matchingLines(
  input: Input & { limit: number },
  hits: Hit[],
  show: ShowPath,
  context: SearchContext,
): Promise<string[]> {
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
