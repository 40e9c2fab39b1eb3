import { isUtf8 } from 'node:buffer';
import { structuredPatch } from 'diff';
import { decodeOrEscape } from '../../system/utf8.ts';
import type { FileChange } from '../../runner/jobs.ts';
import { decode, encodingOf, isBinary } from './encoding.ts';
import { showPath, showSize } from './paths.ts';
import { sharedEnds } from './replace.ts';

const CONTEXT = 3;
/** The time to diff all the files. After it, a file is shown as one large hunk. */
const TIME_LIMIT_MS = 1000;

/** The unified diff that a person approves. It is never clipped, and may hold terminal escapes. */
export function previewChanges(changes: FileChange[], root: string): string {
  const deadline = Date.now() + TIME_LIMIT_MS;
  return changes.map((change) => previewChange(change, root, deadline)).join('');
}

function previewChange(change: FileChange, root: string, deadline: number): string {
  const before = Buffer.from(change.before ?? []);
  const after = Buffer.from(change.after);
  const source = change.before ? `a/${showPath(change.path, root)}` : '/dev/null';
  const header = `--- ${source}\n+++ b/${showPath(change.moveTo ?? change.path, root)}\n`;
  if (before.equals(after) && change.moveTo) return `${header}Moved, with no change\n`;
  if (before.equals(after)) return `${header}${change.before ? 'No change' : 'New empty file'}\n`;
  const sizes = `${showSize(before.length)} before, ${showSize(after.length)} after`;
  // A script with one NUL in it still runs, so only what is not text at all goes unshown.
  if (isOpaque(after)) return `${header}Binary content changes: ${sizes}\n`;
  if (isOpaque(before))
    return `${header}Replaces binary content: ${sizes}\n${hunks('', visible(after), deadline)}`;
  const [from, to] = [encodingOf(before), encodingOf(after)];
  const recoded = from === to ? '' : `Encoding changes from ${from} to ${to}\n`;
  return header + recoded + (hunks(visible(before), visible(after), deadline) || `Bytes change: ${sizes}\n`);
}

function isOpaque(bytes: Buffer): boolean {
  if (isUtf8(bytes) || !isBinary(bytes)) return false;
  const start = bytes.subarray(0, 8000);
  return start.filter((byte) => byte < 9).length > start.length / 100;
}

function visible(bytes: Buffer): string {
  return encodingOf(bytes) === 'utf-8' ? decodeOrEscape(bytes) : decode(bytes);
}

function hunks(before: string, after: string, deadline: number): string {
  const timeout = deadline - Date.now();
  const patch =
    timeout > 0 ? structuredPatch('', '', before, after, '', '', { context: CONTEXT, timeout }) : undefined;
  if (!patch) return oneHunk(before, after);
  return patch.hunks
    .map(
      (hunk) =>
        `${range(hunk.oldStart, hunk.oldLines, hunk.newStart, hunk.newLines)}${hunk.lines.join('\n')}\n`,
    )
    .join('');
}

/** Everything from the first changed line to the last, removed and added again. Takes linear time. */
function oneHunk(before: string, after: string): string {
  if (before === after) return '';
  const linesOf = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? [];
  const [old, fresh] = [linesOf(before), linesOf(after)];
  const [head, tail] = sharedEnds(old, fresh);
  const removed = old.slice(head, old.length - tail);
  const added = fresh.slice(head, fresh.length - tail);
  const mark = (sign: string, lines: string[]) =>
    lines
      .map((line) => sign + line + (line.endsWith('\n') ? '' : '\n\\ No newline at end of file\n'))
      .join('');
  return range(head + 1, removed.length, head + 1, added.length) + mark('-', removed) + mark('+', added);
}

function range(oldStart: number, oldLines: number, newStart: number, newLines: number): string {
  // An empty range is named by the line before it.
  const side = (start: number, lines: number) => `${lines === 0 ? start - 1 : start},${lines}`;
  return `@@ -${side(oldStart, oldLines)} +${side(newStart, newLines)} @@\n`;
}
