import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { FileDiff } from '../../../../activities/workspace/file-diffs.ts';
import type { FilePatch } from '../../../../activities/workspace/file-patch.ts';
import { plural, visible } from '../../../../workflows/protocol/text.ts';
import { useFetched } from '../hooks.ts';
import { Problem } from '../parts.tsx';
import { CommentedHunks } from './commented-hunks.tsx';
import type { Comment } from './comments.ts';
import { versionOf } from './files.ts';
import { countHidden, fillGaps, mayGoOn } from './gaps.ts';
import { LINES_AT_FIRST } from './hunks.tsx';
import { Icon } from './parts.tsx';
import { type Section, countLines, parsePatch, takeLines } from './patch.ts';
import { patchPath } from './paths.ts';
import type { Viewer } from './viewer.ts';

/** For the room that a file takes while it loads. */
const LINE_PX = 20;
const CONTEXT_LINES = 8;

const NO_LINES: Section = { header: [], hunks: [], isCrlf: false };

interface Props {
  file: FileDiff;
  viewer: Viewer;
  own: Comment[];
}

/** Loads a file's patch, and draws it. */
export function FileLines({ file, viewer, own }: Props): VNode {
  const { gaps, lines = LINES_AT_FIRST } = viewer.unfoldingOf(file);
  const patch = usePatch(viewer, file, 'changes');
  const whole = usePatch(viewer, file, gaps && 'whole');
  const [hunks, total] = useMemo(() => {
    const wholeLines = whole.section?.hunks.flatMap(({ changes }) => changes) ?? [];
    const filled = fillGaps(patch.section?.hunks ?? [], gaps ?? [], wholeLines);
    return [takeLines(filled, lines), countLines(filled)];
  }, [patch.section, whole.section, gaps, lines]);

  if (patch.problem) return <Problem text={patch.problem} />;
  if (!patch.section) {
    const height = Math.min(file.insertions + file.deletions + CONTEXT_LINES, lines) * LINE_PX;
    return (
      <p class="file-note" aria-busy style={{ height: `${height}px` }}>
        Loading…
      </p>
    );
  }

  function renderGap(gap: number): VNode | false {
    const hunk = hunks[gap];
    const hidden = countHidden(hunks, gap);
    const hasMore = hunk ? hidden > 0 : total <= lines && mayGoOn(hunks) && !gaps?.includes(gap);
    return (
      hasMore && (
        <button type="button" onClick={() => viewer.unfold(file, { gaps: [...(gaps ?? []), gap] })}>
          <Icon name="unfold" />
          <span>{hunk ? `Show ${plural(hidden, 'unchanged line')}` : 'Show the rest of the file'}</span>
          {hunk && <code>{visible(hunk.content.replace(/^@@.*?@@/, '').trim())}</code>}
        </button>
      )
    );
  }

  // Half of a split view would be empty for a file that has only one side.
  const viewType = file.before && file.after ? viewer.viewType : 'unified';
  return (
    <>
      {patch.section.isCrlf && <p class="file-note">Its lines end in CRLF.</p>}
      <Problem text={whole.problem} />
      <CommentedHunks {...{ file, own, hunks, viewType, renderGap }} comments={viewer.comments} />
      {total > lines && (
        <p class="file-note">
          <button type="button" onClick={() => viewer.unfold(file, { lines: lines * 2 })}>
            Show more lines ({total - lines} left)
          </button>
        </p>
      )}
    </>
  );
}

/** Without an `extent`, nothing is loaded. */
function usePatch(
  { id, unit, comparison, patches }: Viewer,
  file: FileDiff,
  extent?: 'changes' | 'whole',
): { section?: Section; problem?: string } {
  const key = `${extent} ${versionOf(file)}`;
  const query = { unit, ...(extent === 'whole' && { whole: 'yes' as const }) };
  const isNeeded = extent && !patches.has(key);
  const { value, error } = useFetched<FilePatch>(
    isNeeded ? patchPath(id, comparison, comparison.files.indexOf(file), query) : undefined,
  );
  if (value) patches.set(key, value);
  const patch = patches.get(key);
  return useMemo(() => {
    if (!patch) return { problem: error };
    if (patch.kind === 'hunks') return { section: parsePatch(patch.text)[0] ?? NO_LINES };
    const what = extent === 'whole' ? 'The whole file' : 'This diff';
    return {
      problem: `${what} is over ${patch.limitMiB} MiB, so it is not shown. \`belay diff ${id}\` has the changes.`,
    };
  }, [patch, error]);
}
