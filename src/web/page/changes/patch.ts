// Reads a unified diff into the hunks that react-diff-view draws. The library's own parser drops the lines that it
// does not know, and a person may be approving this.
import type { ChangeData, HunkData } from 'react-diff-view';

/** `remarks` are what the patch says of the line after a backslash, such as that it ends without a newline. */
export type Line = ChangeData & { remarks?: string[] };

export interface Hunk extends HunkData {
  changes: Line[];
}

/** One file of a patch. */
export interface Section {
  /** All that stands before its hunks: the file's names, or a remark in place of a diff. */
  header: string[];
  hunks: Hunk[];
  /** Every line ends in CR LF, and the CR has been taken off. Where only some do, it stays. */
  isCrlf: boolean;
}

export type Side = 'old' | 'new';

const HUNK_HEADER = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;

export function parsePatch(text: string): Section[] {
  const lines = text === '' ? [] : text.replace(/\n$/, '').split('\n');
  const sections: Omit<Section, 'isCrlf'>[] = [];
  for (let at = 0; at < lines.length;) {
    const header = [];
    while (at < lines.length && !HUNK_HEADER.test(lines[at] ?? '')) header.push(lines[at++] ?? '');
    const hunks = [];
    while (HUNK_HEADER.test(lines[at] ?? '')) {
      const { hunk, end } = parseHunk(lines, at);
      hunks.push(hunk);
      at = end;
    }
    sections.push({ header, hunks });
  }
  return sections.map(({ header, hunks }) => ({ header, hunks, isCrlf: stripCrlf(hunks) }));
}

/** A hunk ends by its counts, since the `--- a/name` of the next file looks like a removed line. */
function parseHunk(lines: string[], start: number): { hunk: Hunk; end: number } {
  const content = lines[start] ?? '';
  const [, oldFrom, oldCount = 1, newFrom, newCount = 1] = HUNK_HEADER.exec(content) ?? [];
  const [oldLines, newLines] = [Number(oldCount), Number(newCount)];
  // An empty range is named by the line before it.
  const [oldStart, newStart] = [Number(oldFrom) + (oldLines ? 0 : 1), Number(newFrom) + (newLines ? 0 : 1)];
  const changes: Line[] = [];
  let [oldAt, newAt, end] = [oldStart, newStart, start + 1];
  for (; end < lines.length; end++) {
    const line = lines[end] ?? '';
    const [sign, content, last] = [line.charAt(0), line.slice(1), changes.at(-1)];
    const [hasOld, hasNew] = [oldAt < oldStart + oldLines, newAt < newStart + newLines];
    if (sign === '\\' && last) (last.remarks ??= []).push(content.trim());
    else if (sign === '-' && hasOld)
      changes.push({ type: 'delete', isDelete: true, content, lineNumber: oldAt++ });
    else if (sign === '+' && hasNew)
      changes.push({ type: 'insert', isInsert: true, content, lineNumber: newAt++ });
    // With `diff.suppressBlankEmpty`, git writes no space before an empty line.
    else if ((sign === ' ' || sign === '') && hasOld && hasNew)
      changes.push({
        type: 'normal',
        isNormal: true,
        content,
        oldLineNumber: oldAt++,
        newLineNumber: newAt++,
      });
    else break;
  }
  return { hunk: { content, oldStart, oldLines, newStart, newLines, changes }, end };
}

function stripCrlf(hunks: Hunk[]): boolean {
  const lines = hunks.flatMap(({ changes }) => changes).filter(({ remarks }) => !remarks);
  if (lines.length === 0 || !lines.every(({ content }) => content.endsWith('\r'))) return false;
  for (const line of lines) line.content = line.content.slice(0, -1);
  return true;
}

/** Undefined on the side that lacks the line. */
export function numberOn(side: Side, line: Line): number | undefined {
  if (line.type === 'normal') return side === 'old' ? line.oldLineNumber : line.newLineNumber;
  return (line.type === 'delete') === (side === 'old') ? line.lineNumber : undefined;
}

/** The lines with each added one after the removed one that it replaces, which is how the library pairs them. */
export function pairLines(lines: Line[]): Line[] {
  const paired: Line[] = [];
  let waiting: Line[] = [];
  for (const line of lines) {
    if (line.type === 'delete') waiting.push(line);
    else if (line.type === 'insert') paired.push(...waiting.splice(0, 1), line);
    else {
      paired.push(...waiting, line);
      waiting = [];
    }
  }
  return [...paired, ...waiting];
}

export function countLines(hunks: Hunk[]): number {
  return hunks.reduce((sum, { changes }) => sum + changes.length, 0);
}

export function takeLines(hunks: Hunk[], count: number): Hunk[] {
  let left = count;
  return hunks.flatMap((hunk) => {
    if (left <= 0) return [];
    const changes = hunk.changes.slice(0, left);
    left -= changes.length;
    return { ...hunk, changes };
  });
}
