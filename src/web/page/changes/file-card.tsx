import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import type { FileDiff } from '../../../../activities/workspace/file-diffs.ts';
import { FileLines } from './file-lines.tsx';
import { describeFile, hasLines, showPath, whyFolded } from './files.ts';
import { Counts, Icon } from './parts.tsx';
import type { Viewer } from './viewer.ts';

const SHARED = 'Other units changed this file between the landings of this one. Their lines are shown too.';

export function FileCard({ file, viewer }: { file: FileDiff; viewer: Viewer }): VNode {
  const { path, status, before } = file;
  const isViewed = viewer.viewed.has(file);
  const own = viewer.comments.all.filter((comment) => comment.path === path && comment.unit === viewer.unit);
  const { isCollapsed = isViewed, isWanted = own.length > 0 } = viewer.unfoldingOf(file);
  const folded = !isWanted && whyFolded(file);
  const notes = [...describeFile(file), ...(viewer.comparison.shared?.includes(path) ? [SHARED] : [])];
  const header = useRef<HTMLElement>(null);

  function collapse(isCollapsed: boolean): void {
    // From the middle of a long file, the window would otherwise be left somewhere in a later one.
    const topOf = (element?: Element | null): number => element?.getBoundingClientRect().top ?? 0;
    if (topOf(header.current) - topOf(header.current?.parentElement) > 2) viewer.goTo(path);
    viewer.unfold(file, { isCollapsed });
  }

  function markViewed({ checked }: HTMLInputElement): void {
    viewer.viewed.set(file, checked);
    collapse(checked);
  }

  return (
    <section class="file-card" aria-label={showPath(path)}>
      <header ref={header}>
        <button
          type="button"
          class="bare"
          aria-expanded={!isCollapsed}
          onClick={() => collapse(!isCollapsed)}
        >
          <Icon name="chevron" />
          <code>
            {status === 'renamed' && before && `${showPath(before.path)} → `}
            {showPath(path)}
          </code>
        </button>
        {status !== 'modified' && <span class={`file-status ${status}`}>{status}</span>}
        {own.length > 0 && (
          <span class="file-comments">
            <Icon name="comment" label="Comments" /> {own.length}
          </span>
        )}
        <Counts {...file} />
        <label class="check">
          <input
            type="checkbox"
            checked={isViewed}
            onChange={({ currentTarget }) => markViewed(currentTarget)}
          />
          Viewed
        </label>
      </header>
      {!isCollapsed && (
        <div class="file-body">
          {notes.length > 0 && <p class="file-note">{notes.join(' ')}</p>}
          {hasLines(file) &&
            (folded ? (
              <p class="file-note">
                {folded}
                <button type="button" onClick={() => viewer.unfold(file, { isWanted: true })}>
                  Show diff
                </button>
              </p>
            ) : (
              <FileLines {...{ file, viewer, own }} />
            ))}
        </div>
      )}
    </section>
  );
}
