import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { Virtualizer, type VirtualizerHandle } from 'virtua';
import type { Status } from '../../../workflows/protocol/status.ts';
import { visible } from '../../../workflows/protocol/text.ts';
import { replaceAddress } from './address.ts';
import { EntryView } from './entry.tsx';
import type { Log } from './log.ts';
import { Markdown } from './markdown.tsx';
import { sessionLink } from './parts.tsx';
import { recall, remember } from './place.ts';

/** Stop following new entries once the user has scrolled this far from the end. */
const FOLLOW_PX = 40;

/** The entry at the top of the pane, and how much of it is above the edge. */
interface Reading {
  index: number;
  offset: number;
}

/** Draws only the entries in sight. It follows the end, unless a person has scrolled away from it. */
export function Transcript({ log, status }: { log: Log; status: Status }): VNode {
  const { entries } = log;
  const list = useRef<VirtualizerHandle>(null);
  const pane = useRef<HTMLElement>(null);
  const returningTo = useRef(recall<Reading>('transcript'));
  const isFollowing = useRef(!returningTo.current);
  const lastOffset = useRef(0);

  function follow(): void {
    if (isFollowing.current) pane.current?.scrollTo(0, pane.current.scrollHeight);
  }
  useLayoutEffect(() => {
    const reading = returningTo.current;
    if (!reading || reading.index >= entries.length) return follow();
    returningTo.current = undefined;
    list.current?.scrollToIndex(reading.index, { offset: reading.offset });
  });
  function noteScroll(offset: number): void {
    if (!list.current || !pane.current || returningTo.current) return;
    const isAtEnd = pane.current.scrollHeight - offset - pane.current.clientHeight < FOLLOW_PX;
    // The end also moves away when entries are added or measured, which is not the person's doing.
    isFollowing.current = isAtEnd || (isFollowing.current && offset >= lastOffset.current);
    lastOffset.current = offset;
    const index = list.current.findItemIndex(offset);
    const reading = { index, offset: offset - list.current.getItemOffset(index) };
    remember('transcript', isFollowing.current ? undefined : reading);
    // An address without a tab turns to the result when the work ends, which would take the page from a reader.
    const link = sessionLink(status.id);
    if (!isFollowing.current && location.hash === link) replaceAddress(`${link}/transcript`);
  }

  const messages = status.unread ? entries.filter(({ type }) => type === 'message') : [];
  const unread = messages.slice(-(status.unread ?? 0));
  return (
    <section class="transcript" aria-label="Transcript" tabIndex={0} ref={pane}>
      <Virtualizer ref={list} data={[...entries, undefined]} onScroll={noteScroll} onResize={follow}>
        {(entry, index) => (
          <div key={index} class="entry">
            {entry ? (
              <EntryView entry={entry} isUnread={unread.includes(entry)} />
            ) : (
              <Now log={log} status={status} />
            )}
          </div>
        )}
      </Virtualizer>
    </section>
  );
}

/** The reply that is streaming, or else what the session is doing. */
function Now({ log: { entries, draft }, status }: { log: Log; status: Status }): VNode {
  const last = entries.at(-1);
  const isShown = draft !== undefined || (last?.type === 'call' && last.outcome === 'open');
  return (
    <>
      {draft?.thinking && <p class="quiet thinking">{visible(draft.thinking)}</p>}
      {draft?.text && <Markdown text={draft.text} />}
      {status.state === 'running' && status.doing && !isShown && (
        <p class="quiet">{visible(status.doing)} …</p>
      )}
    </>
  );
}
