import { basename, dirname, extname, join, relative } from 'node:path';
import { oneLine, plural } from '../../../workflows/protocol/text.ts';
import { isInside } from '../../permissions/paths.ts';
import type { FileChange } from '../../runner/jobs.ts';
import { decode } from '../files/encoding.ts';
import { find, load, lookUp, MAX_FILE_BYTES } from '../files/open.ts';
import { showPath } from '../files/paths.ts';
import type { SessionContext } from '../session/context.ts';
import { ToolError, type ToolResult } from '../tool.ts';
import { toChanges } from './changes.ts';
import type { Refactoring } from './protocol.ts';
import { filesMentioning, findSymbol, findTarget, occurrences, relatedAmong } from './target.ts';
import type { Input } from './tool.ts';

const FILES_LISTED = 30;
const LEFTOVERS_LISTED = 20;

export async function rename(input: Input, context: SessionContext): Promise<ToolResult> {
  const { to } = input;
  if (!to || !/^[#\p{ID_Start}_$][\p{ID_Continue}$#]*[?!]?$/u.test(to))
    throw new ToolError('rename needs to, the new name alone. To rename a file, use move.');
  const target = await findTarget(input.path, context);
  const symbol = await findSymbol(target, input);
  const { name } = symbol;
  if (name === to) throw new ToolError(`It is named ${to} already.`);
  const mentioning = await filesMentioning([name], context);
  const related = relatedAmong(mentioning, target, context);
  const refactoring = await target.client.ask('rename', { ...symbol, to, related });
  const changes = await toChanges(refactoring, context);
  if (changes.length === 0)
    throw new ToolError(
      `The server cannot rename ${name} there. It may be in a string or a comment, or belong to a dependency.`,
    );
  const text = [
    `Renamed ${name} to ${to}: ${describeEdits(refactoring, context)}`,
    ...refactoring.moves.map((moved) => `Moved ${moved.from} to ${moved.to}.`),
    ...(await listLeftovers(name, mentioning, changes, context)),
  ];
  return { text: text.join('\n'), changes };
}

export async function move(input: Input, context: SessionContext): Promise<ToolResult> {
  const { root } = context;
  if (!input.to) throw new ToolError('move needs to, the new path.');
  const target = await findTarget(input.path, context);
  const given = await context.resolve(input.to);
  const isInto = input.to.endsWith('/') || (await lookUp(given, context))?.stats.isDirectory();
  const destination = isInto ? join(given, basename(target.path)) : given;
  const shown = showPath(destination, root);
  if (!isInside(root, destination)) throw new ToolError(`${shown} is outside the workspace.`);
  if (await lookUp(destination, context)) throw new ToolError(`${shown} exists already.`);
  if (isInside(target.path, destination)) throw new ToolError(`${target.shown} cannot be moved into itself.`);

  // An import names the file, or the folder of an index file, or from within that folder perhaps neither.
  const stem = basename(target.path, extname(target.path)).replace(/\.d$/, '');
  const isIndex = ['index', 'mod', '__init__'].includes(stem);
  const words = isIndex ? [stem, basename(dirname(target.path))] : [stem];
  const near = isIndex ? (await findTarget(dirname(target.path), context)).sources : target.sources;
  const related = relatedAmong(
    [...new Set([...near, ...(await filesMentioning(words, context))])],
    target,
    context,
  );
  const refactoring = await target.client.ask('move', {
    from: target.name,
    to: relative(root, destination),
    related,
  });
  const changes = await toChanges(refactoring, context);
  const updated =
    refactoring.files.length > 0
      ? `Updated imports: ${describeEdits(refactoring, context)}`
      : 'No import needed a change.';
  const oldPath = target.name.slice(0, target.name.length - extname(target.name).length);
  const leftovers = oldPath.includes('/')
    ? await listLeftovers(oldPath, await filesMentioning([oldPath], context), changes, context)
    : [];
  return { text: [`Moved ${target.shown} to ${shown}. ${updated}`, ...leftovers].join('\n'), changes };
}

function describeEdits({ files }: Refactoring, { root }: SessionContext): string {
  const places = files.reduce((sum, { edits }) => sum + edits.length, 0);
  const rows = files.map(({ path, edits }) => `${showPath(join(root, path), root)}: ${edits.length}`).sort();
  return [
    `${plural(places, 'place')} in ${plural(files.length, 'file')}.`,
    ...firstOf(rows, FILES_LISTED),
  ].join('\n');
}

/** A server does not see strings, comments, docs or untyped uses, so the model is shown what it has left. */
async function listLeftovers(
  words: string,
  files: string[],
  changes: FileChange[],
  context: SessionContext,
): Promise<string[]> {
  const changed = new Map(changes.map((change) => [change.path, change]));
  const rows: string[] = [];
  for (const path of files) {
    const change = changed.get(path);
    const found = await find(path, context);
    if (found.stats.size > MAX_FILE_BYTES) continue;
    const text = decode(Buffer.from(change?.after ?? (await load(found))));
    const lines = text.split('\n');
    const shown = showPath(change?.moveTo ?? path, context.root);
    for (const line of new Set(occurrences(words, text).map(({ line }) => line)))
      rows.push(`${shown}:${line}:${oneLine(lines[line - 1] ?? '', 120)}`);
  }
  if (rows.length === 0) return [];
  const headline = `${words} is still on ${plural(rows.length, 'line')}: namesakes, or text that you may need to change.`;
  return [headline, ...firstOf(rows, LEFTOVERS_LISTED)];
}

function firstOf(rows: string[], limit: number): string[] {
  return rows.length > limit ? [...rows.slice(0, limit), `[and ${rows.length - limit} more]`] : rows;
}
