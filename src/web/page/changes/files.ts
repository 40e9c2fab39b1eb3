// What the page says of a changed file.
import type { FileDiff, FileVersion } from '../../../../activities/workspace/file-diffs.ts';
import { visible } from '../../../../workflows/protocol/text.ts';

/** A file with more changed lines than this is folded. */
const LARGE = 500;

const [PLAIN, SUBMODULE] = ['100644', '160000'];
const MODES: Record<string, string> = {
  [PLAIN]: 'regular file',
  '100755': 'executable file',
  '120000': 'symbolic link',
  [SUBMODULE]: 'submodule',
};

/** Unlike other text, a path has no line breaks or tabs that should act as such. */
export function showPath(path: string): string {
  return visible(path).replaceAll('\n', '\\n').replaceAll('\t', '\\t');
}

/** Stays the same for as long as the file's diff does. */
export function versionOf({ path, before, after }: FileDiff): string {
  const sides = [before, after].map((side) => (side ? `${side.mode}:${side.blob.slice(0, 12)}` : '-'));
  return `${sides.join(' ')} ${path}`;
}

export function hasLines({ insertions, deletions, before, after }: FileDiff): boolean {
  return insertions + deletions > 0 && [before, after].some((side) => side && side.mode !== SUBMODULE);
}

/** Why its lines are not loaded until they are asked for. */
export function whyFolded({ insertions, deletions, isGenerated, status }: FileDiff): string | undefined {
  if (isGenerated) return 'This file is generated.';
  if (status === 'deleted') return 'This file is deleted.';
  return insertions + deletions > LARGE ? `This diff is large: ${insertions + deletions} lines.` : undefined;
}

/** All that has changed and that its lines do not show. */
export function describeFile(file: FileDiff): string[] {
  const { before, after, status, isBinary } = file;
  const isSame = before?.blob === after?.blob;
  const isSubmodule = [before, after].some((side) => side?.mode === SUBMODULE);
  const commitOf = (side?: FileVersion): string =>
    side?.mode === SUBMODULE ? side.blob.slice(0, 10) : 'none';
  return [
    describeMode(file),
    isSubmodule && !isSame && `Its commit changes from ${commitOf(before)} to ${commitOf(after)}.`,
    status === 'renamed' && isSame && 'Renamed, with the same content.',
    isBinary && !isSame && 'This file is binary, so its content is not shown.',
    !isBinary && !isSubmodule && !isSame && !hasLines(file) && 'This file is empty.',
  ].filter((text) => typeof text === 'string');
}

function describeMode({ before, after }: FileDiff): string | undefined {
  const [from, to] = [before, after].map((side) => side && (MODES[side.mode] ?? side.mode));
  if (from && to && from !== to) return `Changes from ${from} to ${to}.`;
  const kind = to ?? from;
  return kind === MODES[PLAIN] ? undefined : `This is ${kind?.startsWith('e') ? 'an' : 'a'} ${kind}.`;
}

export function sumLines(files: FileDiff[]): Pick<FileDiff, 'insertions' | 'deletions'> {
  const sum = (key: 'insertions' | 'deletions'): number => files.reduce((all, file) => all + file[key], 0);
  return { insertions: sum('insertions'), deletions: sum('deletions') };
}
