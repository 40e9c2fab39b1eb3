import type { ComponentProps, VNode } from 'preact';
import { useCallback, useMemo, useRef } from 'preact/hooks';
import { type ChangeEventArgs, type EventMap, type RenderGutter, getChangeKey } from 'react-diff-view';
import type { FileDiff } from '../../../../activities/workspace/file-diffs.ts';
import { CommentBox, focusAfterRender } from './comment-box.tsx';
import { type Comment, anchorOf, isAt, nameLine } from './comments.ts';
import { versionOf } from './files.ts';
import { Hunks } from './hunks.tsx';
import type { Comments } from './review-state.ts';

interface Props extends Pick<ComponentProps<typeof Hunks>, 'hunks' | 'viewType' | 'renderGap'> {
  file: FileDiff;
  comments: Comments;
  /** Those on this file. */
  own: Comment[];
}

/** A file's lines with their comments. A line's number is the button that adds one. */
export function CommentedHunks({ file, comments, own, ...options }: Props): VNode {
  const root = useRef<HTMLDivElement>(null);
  const find = (selector: string): HTMLElement | null | undefined => root.current?.querySelector(selector);
  const lines = useMemo(() => options.hunks.flatMap(({ changes }) => changes), [options.hunks]);

  // The library draws a row again only if these two change, so they must not with each key press.
  const gutterEvents = useMemo(
    (): EventMap => ({
      onClick({ change }: ChangeEventArgs) {
        const id = change && comments.add(file, anchorOf(change));
        focusAfterRender(() => find(`[data-comment="${id}"] textarea`));
      },
    }),
    [],
  );
  const renderGutter = useCallback<RenderGutter>(
    ({ change, side, renderDefault }) => {
      const anchor = anchorOf(change);
      if (side !== anchor.side) return renderDefault();
      return (
        <button
          type="button"
          aria-label={`Comment on ${nameLine(anchor)}`}
          tabIndex={change === lines[0] ? 0 : -1}
        >
          {anchor.line}
        </button>
      );
    },
    [lines],
  );

  const placed = own.map((comment) => {
    const line = lines.find((one) => isAt(comment, anchorOf(one)));
    const key = line && getChangeKey(line);
    const box = (
      <CommentBox
        key={comment.id}
        {...{ comment, comments }}
        isApart={!line}
        isOutdated={comment.version !== versionOf(file)}
        findOrigin={() => find(`[data-change-key="${key}"] button`) ?? find('.diff-gutter button')}
      />
    );
    return { key, box };
  });
  const boxesAt = (wanted?: string): VNode[] => placed.flatMap(({ key, box }) => (key === wanted ? box : []));
  const widgets = Object.fromEntries(placed.flatMap(({ key }) => (key ? [[key, boxesAt(key)]] : [])));

  return (
    <div ref={root} onKeyDown={moveBetweenLines}>
      {boxesAt(undefined)}
      <Hunks path={file.path} {...{ widgets, gutterEvents, renderGutter }} {...options} />
    </div>
  );
}

/** A file's lines are one stop for Tab. The arrow keys move among them, also from the buttons between them. */
function moveBetweenLines(event: KeyboardEvent): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const { target } = event;
  if (!step || !(target instanceof HTMLButtonElement)) return;
  const buttons = [...(event.currentTarget as Element).querySelectorAll<HTMLElement>('.diff-gutter button')];
  const side = step > 0 ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  const ahead = buttons.filter((button) => target.compareDocumentPosition(button) & side);
  event.preventDefault();
  focusAfterRender(() => ahead.at(step > 0 ? 0 : -1));
}
