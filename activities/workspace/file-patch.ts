// The patch of one file. It is made from the file's blobs, so git never has to match a path.
import { clip, plural } from '../../workflows/protocol/text.ts';
import { decodeOrEscape } from '../system/utf8.ts';
import type { FileDiff, FileVersion } from './file-diffs.ts';
import { database, streamGit, type Database } from './git.ts';

/** Hunks without a header, or the reason why there are none. */
export type FilePatch = { kind: 'hunks'; text: string } | { kind: 'too-large'; limitMiB: number };

const MAX_PATCH_MIB = 4;
const MAX_LINE_LENGTH = 2000;
const [LINK, SUBMODULE] = ['120000', '160000'];
const NO_NEWLINE = '\\ No newline at end of file';
/** More than a patch within the limit can have. */
const ALL_LINES = MAX_PATCH_MIB * 2 ** 20;

/** Unlike `diff-tree`, which counts the lines, `diff` heeds the user's settings unless it is told otherwise. */
const DIFF = [
  'diff',
  '--text',
  '--no-color',
  '--no-ext-diff',
  '--no-textconv',
  '--diff-algorithm=myers',
  '--inter-hunk-context=0',
];

/** With `isWhole`, all unchanged lines are context. */
export async function readFilePatch(repo: Database, file: FileDiff, isWhole = false): Promise<FilePatch> {
  const [before, after] = [blobOf(file.before), blobOf(file.after)];
  const only = after ?? before;
  if (!only || file.isBinary) return { kind: 'hunks', text: '' };

  const isEdit = before && after;
  const output = await readUpToLimit(
    repo,
    isEdit ? [...DIFF, `--unified=${isWhole ? ALL_LINES : 3}`, before, after] : ['cat-file', 'blob', only],
  );
  if (output === undefined) return { kind: 'too-large', limitMiB: MAX_PATCH_MIB };
  const hunks = isEdit ? output.slice(output.indexOf('\n@@ ') + 1) : asOneHunk(output, after ? '+' : '-');
  // A link's target never ends in a newline.
  const isLink = [file.before, file.after].every((side) => !side || side.mode === LINK);
  const lines = hunks.split('\n').filter((line) => !(isLink && line === NO_NEWLINE));
  return { kind: 'hunks', text: lines.map(cutLongLine).join('\n') };
}

function blobOf(version: FileVersion | undefined): string | undefined {
  return version?.mode === SUBMODULE ? undefined : version?.blob;
}

async function readUpToLimit(repo: Database, args: string[]): Promise<string | undefined> {
  const pieces = [];
  let size = 0;
  for await (const piece of streamGit(database(repo), args)) {
    if ((size += piece.length) > MAX_PATCH_MIB * 2 ** 20) return undefined;
    pieces.push(piece);
  }
  return decodeOrEscape(Buffer.concat(pieces));
}

function asOneHunk(content: string, sign: '+' | '-'): string {
  if (content === '') return '';
  const lines = content.replace(/\n$/, '').split('\n');
  const ranges = sign === '+' ? `-0,0 +1,${lines.length}` : `-1,${lines.length} +0,0`;
  const end = content.endsWith('\n') ? '' : `${NO_NEWLINE}\n`;
  return `@@ ${ranges} @@\n${lines.map((line) => `${sign}${line}\n`).join('')}${end}`;
}

/** The cut is noted as git notes a missing newline: on a line of its own, after a backslash. */
function cutLongLine(line: string): string {
  const content = line.slice(1);
  if (content.length <= MAX_LINE_LENGTH) return line;
  const start = clip(content, MAX_LINE_LENGTH);
  const omitted = plural(content.length - start.length + 1, 'more character');
  return `${line.charAt(0)}${start}\n\\ This line is too long to show: it has ${omitted}`;
}
