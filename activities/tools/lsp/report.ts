import { join } from 'node:path';
import { oneLine, plural } from '../../../workflows/protocol/text.ts';
import type { FileChange } from '../../runner/jobs.ts';
import { decode } from '../files/encoding.ts';
import { load, lookUp, MAX_FILE_BYTES } from '../files/open.ts';
import { showPath } from '../files/paths.ts';
import type { SessionContext } from '../session/context.ts';
import type { Refactoring } from './protocol.ts';
import { occurrences } from './target.ts';

const FILES_LISTED = 30;
const LEFTOVERS_LISTED = 20;

export function describeEdits({ files }: Refactoring, { root }: SessionContext): string {
  const places = files.reduce((sum, { edits }) => sum + edits.length, 0);
  const rows = files.map(({ path, edits }) => `${showPath(join(root, path), root)}: ${edits.length}`).sort();
  return [
    `${plural(places, 'place')} in ${plural(files.length, 'file')}.`,
    ...firstOf(rows, FILES_LISTED),
  ].join('\n');
}

/** A server does not see strings, comments, docs or untyped uses, so the model is shown what it has left. */
export async function listLeftovers(
  words: string,
  files: string[],
  changes: FileChange[],
  context: SessionContext,
): Promise<string[]> {
  const changed = new Map(changes.map((change) => [change.path, change]));
  const rows: string[] = [];
  for (const path of files) {
    const change = changed.get(path);
    const found = await lookUp(path, context);
    if (!found || found.stats.size > MAX_FILE_BYTES) continue;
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
