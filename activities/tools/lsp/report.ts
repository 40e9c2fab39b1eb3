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
const QUOTED_CHARACTERS = 120;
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
    rows.push(
      ...linesWith(
        words,
        change?.after ?? (await load(found)),
        showPath(change?.moveTo ?? path, context.root),
      ),
    );
  }
  if (rows.length === 0) return [];
  const headline = `${words} is still on ${plural(rows.length, 'line')}: namesakes, or text that you may need to change.`;
  return [headline, ...firstOf(rows, LEFTOVERS_LISTED)];
}

/** Most servers do not check whether the new name is taken, and where it is, the code may now mean something else. */
export function listClashes(name: string, changes: FileChange[], { root }: SessionContext): string[] {
  const rows = changes.flatMap(({ path, before = new Uint8Array() }) =>
    linesWith(name, before, showPath(path, root)),
  );
  const headline = `Warning: ${name} was in use already in the changed files. Check that the two do not hide each other:`;
  return rows.length > 0 ? [headline, ...firstOf(rows, LEFTOVERS_LISTED)] : [];
}

function linesWith(words: string, bytes: Uint8Array, shown: string): string[] {
  const text = decode(Buffer.from(bytes));
  const lines = text.split('\n');
  const numbers = new Set(occurrences(words, text).map(({ line }) => line));
  return [...numbers].map((line) => `${shown}:${line}:${oneLine(lines[line - 1] ?? '', QUOTED_CHARACTERS)}`);
}

function firstOf(rows: string[], limit: number): string[] {
  return rows.length > limit ? [...rows.slice(0, limit), `[and ${rows.length - limit} more]`] : rows;
}
