// The unchanged lines around hunks. Gap 0 is above the first hunk, and the last gap is below the last.
import type { Hunk, Line } from './patch.ts';

/** The lines of context that git gives a hunk, unless the file ends there. */
const CONTEXT = 3;

/** How many lines the gap above `hunks[gap]` hides. */
export function countHidden(hunks: Hunk[], gap: number): number {
  return (hunks[gap]?.oldStart ?? Infinity) - endOf(hunks[gap - 1]);
}

export function mayGoOn(hunks: Hunk[]): boolean {
  const end = hunks.at(-1)?.changes.slice(-CONTEXT) ?? [];
  return end.length === CONTEXT && end.every(({ type }) => type === 'normal');
}

/** The hunks with these gaps filled from the lines of the whole file. Each gap joins a hunk beside it. */
export function fillGaps(hunks: Hunk[], gaps: number[], whole: Line[]): Hunk[] {
  function linesIn(gap: number): Line[] {
    if (!gaps.includes(gap)) return [];
    const [from, to] = [endOf(hunks[gap - 1]), hunks[gap]?.oldStart ?? Infinity];
    return whole.filter(
      (line) => line.type === 'normal' && line.oldLineNumber >= from && line.oldLineNumber < to,
    );
  }
  return hunks.map((hunk, at) => {
    const [above, below] = [linesIn(at), at === hunks.length - 1 ? linesIn(at + 1) : []];
    const added = above.length + below.length;
    return {
      content: hunk.content,
      oldStart: hunk.oldStart - above.length,
      newStart: hunk.newStart - above.length,
      oldLines: hunk.oldLines + added,
      newLines: hunk.newLines + added,
      changes: [...above, ...hunk.changes, ...below],
    };
  });
}

function endOf(hunk: Hunk | undefined): number {
  return hunk ? hunk.oldStart + hunk.oldLines : 1;
}
