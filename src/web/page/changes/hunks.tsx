import type { ComponentChildren, VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { Decoration, Diff, type DiffProps, Hunk as HunkRows } from 'react-diff-view';
import { visible } from '../../../../workflows/protocol/text.ts';
import { type Hunk, pairLines } from './patch.ts';
import { tokenize } from './tokens.ts';

/** How many lines are drawn until more are asked for. */
export const LINES_AT_FIRST = 1000;

interface Props extends Pick<DiffProps, 'viewType' | 'widgets' | 'renderGutter' | 'gutterEvents'> {
  hunks: Hunk[];
  /** Tells the language. */
  path: string;
  /** What stands above `hunks[gap]`, or below the last. By default the hunk's header. */
  renderGap?: (gap: number) => ComponentChildren;
}

/** The lines of one file's diff. */
export function Hunks({ hunks, path, viewType = 'unified', renderGap, ...options }: Props): VNode {
  const tokens = useMemo(() => tokenize(hunks, path), [hunks, path]);
  const drawn = useMemo(
    () =>
      viewType === 'split' ? hunks.map((hunk) => ({ ...hunk, changes: pairLines(hunk.changes) })) : hunks,
    [hunks, viewType],
  );
  function gapRow(gap: number): VNode[] {
    const content = renderGap ? renderGap(gap) : hunks[gap] && visible(hunks[gap].content);
    return content ? [<Decoration key={`gap ${gap}`}>{content}</Decoration>] : [];
  }
  return (
    <Diff diffType="modify" viewType={viewType} hunks={drawn} tokens={tokens} optimizeSelection {...options}>
      {() => [
        ...drawn.flatMap((hunk, at) => [...gapRow(at), <HunkRows key={at} hunk={hunk} />]),
        ...gapRow(drawn.length),
      ]}
    </Diff>
  );
}
