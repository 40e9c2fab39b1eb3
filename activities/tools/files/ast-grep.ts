import type { SgNode } from '@ast-grep/napi';
import * as z from 'zod';
import { clip, oneLine, plural } from '../../../workflows/protocol/text.ts';
import type { FileChange } from '../../runner/jobs.ts';
import { messageOf } from '../../system/errors.ts';
import { type FileContext, ToolError, type ToolResult, tool } from '../tool.ts';
import {
  MAX_PARSED_BYTES,
  SUPPORTED,
  chooseGrammars,
  grammarOf,
  matcherFor,
  parse,
} from './ast-languages.ts';
import { checkVariables, rewriteMatches } from './ast-rewrite.ts';
import { asTextFile, decode } from './encoding.ts';
import { find, load } from './open.ts';
import { PAGE_CHARS } from './page.ts';
import { argument, showPath, showSize } from './paths.ts';
import { previewChanges } from './preview.ts';
import { listFiles } from './ripgrep.ts';
import { globFilter, nothingFound } from './search.ts';
import { describeSyntaxErrors } from './syntax.ts';

const MAX_CHANGED_BYTES = 64 * 2 ** 20;
const TIME_LIMIT_S = 120;
const MAX_ROWS = 200;

const schema = z.strictObject({
  pattern: argument,
  rewrite: z.string().optional(),
  preview: z.boolean().optional().describe('Show the diff, change nothing'),
  path: argument.optional(),
  glob: argument.optional(),
  lang: argument.optional(),
});
type Input = z.infer<typeof schema>;

interface Findings {
  matches: number;
  files: number;
  rows: string[];
  changes: FileChange[];
  /** Files that were skipped, or that need a second look. */
  notes: string[];
}

export const astGrepTool = tool({
  name: 'ast_grep',
  description:
    'Find or rewrite code by syntax across many files in one call (js, ts, tsx, python, go, rust, java, css, html). pattern is one complete piece of code in which $A matches a node and $$$A any number: pattern f($A, $$$REST), rewrite g($$$REST, $A). Best for mechanical refactors; preview first.',
  input: schema,
  synonyms: { language: 'lang', replacement: 'rewrite', dry_run: 'preview', dryRun: 'preview' },
  category: 'search',
  ruleKind: 'read',
  changesFiles: true,
  guidelines: ['For the same mechanical change in many places, use one ast_grep rewrite.'],
  readOnly: false,
  summary: ({ pattern, rewrite }) =>
    oneLine(`ast_grep ${pattern}${rewrite === undefined ? '' : ` → ${rewrite}`}`, 200),
  access({ path = '.', rewrite, preview }) {
    const read = { kind: 'read', path } as const;
    return rewrite === undefined || preview ? [read] : [read, { kind: 'write', path }];
  },
  async run(input, context) {
    if (input.rewrite !== undefined) checkVariables(input.pattern, input.rewrite);
    const start = await find(input.path ?? '.', context);
    const listed = await listFiles(start.path, globFilter(input.glob, start.path, context.root), context);
    const grammars = chooseGrammars(input.lang, listed);
    if (listed.length === 0) return { text: nothingFound(start, context) };
    const sources = listed.flatMap((path) => {
      const grammar = grammarOf(path);
      return grammar && grammars.includes(grammar) ? [{ path, grammar }] : [];
    });
    if (sources.length === 0) throw new ToolError(`Nothing to parse in ${start.shown}. ${SUPPORTED}`);
    return report(await scan(input, sources, context), sources.length, input, context.root);
  },
});

async function scan(
  { pattern, rewrite }: Input,
  sources: { path: string; grammar: string }[],
  context: FileContext,
): Promise<Findings> {
  const found: Findings = { matches: 0, files: 0, rows: [], changes: [], notes: [] };
  const deadline = Date.now() + TIME_LIMIT_S * 1000;
  const refusals = new Map<string, string>();
  let changedBytes = 0;

  for (const { path, grammar } of sources) {
    context.signal.throwIfAborted();
    if (Date.now() > deadline) throw tooMuch(`takes more than ${TIME_LIMIT_S} s`);
    if (refusals.has(grammar)) continue;
    const shown = showPath(path, context.root);
    const source = await loadSource(path, context);
    if (typeof source === 'string') {
      found.notes.push(`Skipped: ${source}`);
      continue;
    }
    const { before, file } = source;
    const tree = await parse(grammar, file.text);
    let nodes: SgNode[];
    try {
      nodes = tree.findAll(await matcherFor(grammar, file.spell(pattern)));
    } catch (error) {
      // A pattern may be fine as TypeScript and yet not parse as JavaScript.
      refusals.set(grammar, `The pattern does not parse as ${grammar}: ${oneLine(messageOf(error), 300)}`);
      continue;
    }
    if (nodes.length === 0) continue;
    found.matches += nodes.length;
    found.files++;
    if (rewrite === undefined) {
      for (const node of nodes.slice(0, MAX_ROWS - found.rows.length)) {
        found.rows.push(
          `${shown}:${node.range().start.line + 1}:${oneLine(decode(file.encode(node.text())), 200)}`,
        );
      }
      continue;
    }
    const text = rewriteMatches(file, nodes, pattern, rewrite, shown);
    if (text === file.text) continue;
    const after = file.encode(text);
    changedBytes += before.length + after.length;
    if (changedBytes > MAX_CHANGED_BYTES)
      throw tooMuch(`holds more than ${showSize(MAX_CHANGED_BYTES)} of changes`);
    found.changes.push({ path, before, after });
    found.rows.push(`${shown}: ${nodes.length}`);
  }
  if (sources.every(({ grammar }) => refusals.has(grammar)))
    throw new ToolError([...refusals.values()].join('\n'));
  return { ...found, notes: [...refusals.values(), ...found.notes] };
}

/** The file, or why it cannot be used. */
async function loadSource(path: string, context: FileContext) {
  try {
    const found = await find(path, context);
    if (found.stats.size > MAX_PARSED_BYTES) return `${found.shown} is over ${showSize(MAX_PARSED_BYTES)}.`;
    const before = await load(found);
    const file = asTextFile(before);
    return file ? { before, file } : `${found.shown} is binary.`;
  } catch (error) {
    if (error instanceof ToolError) return error.message;
    throw error;
  }
}

function tooMuch(what: string): ToolError {
  return new ToolError(`This call ${what}; nothing was changed. Go folder by folder with path.`);
}

async function report(found: Findings, searched: number, input: Input, root: string): Promise<ToolResult> {
  const { matches, files, rows, changes } = found;
  const notes = found.notes.slice(0, 20);
  if (found.notes.length > notes.length)
    notes.push(`[${plural(found.notes.length - notes.length, 'more note')}.]`);
  const text = (headline: string, ...body: string[]) => {
    const whole = [headline, ...notes, ...body].join('\n');
    return whole.length > PAGE_CHARS
      ? `${clip(whole, PAGE_CHARS)}\n[Cut short. Narrow path or glob.]`
      : whole;
  };
  if (matches === 0) {
    const advice = 'The pattern must be valid code on its own, with variables in capitals.';
    return { text: text(`No matches in ${plural(searched, 'file')}. ${advice}`) };
  }
  const count = `${plural(matches, 'place')} in ${plural(files, 'file')}`;
  if (input.rewrite === undefined) {
    return {
      text: text(`Found ${count}${matches > rows.length ? `; the first ${rows.length}` : ''}:`, ...rows),
    };
  }
  if (changes.length === 0) return { text: text(`Found ${count}, but the rewrite changes nothing.`) };
  if (input.preview)
    return {
      text: text(
        `Would rewrite ${count}.`,
        ...(await describeSyntaxErrors(changes, root)),
        previewChanges(changes, root),
      ),
    };
  return { text: text(`Rewrote ${count}.`, ...rows), changes };
}
