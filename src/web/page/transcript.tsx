import type { VNode } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { formatBudget } from '../../../workflows/protocol/budget.ts';
import type { SessionEvent } from '../../../workflows/protocol/events.ts';
import type { Status } from '../../../workflows/protocol/status.ts';
import { describeChange } from '../../../workflows/protocol/setting-changes.ts';
import { oneLine, plural, visible } from '../../../workflows/protocol/text.ts';
import { clock } from '../../cli/views/time.ts';
import { Diff, hunksOf } from './diff.tsx';
import type { Call, Entry, Log } from './log.ts';
import { Markdown } from './markdown.tsx';
import { Verbatim, sessionLink, useMore } from './parts.tsx';
import { PullLine } from './pulls.tsx';

const ENTRIES_AT_FIRST = 200;
/** Stop following new entries once the user has scrolled this far from the end. */
const FOLLOW_PX = 40;
const MARKS = { open: '●', passed: '✓', failed: '✗' };

export function Transcript({ log: { entries, draft }, status }: { log: Log; status: Status }): VNode {
  const [shown, more] = useMore(entries.length, ENTRIES_AT_FIRST, 'Show earlier');
  const pane = useRef<HTMLElement>(null);
  const reading = useRef<{ from: number }>(undefined);
  useLayoutEffect(() => {
    if (!reading.current) pane.current?.scrollTo(0, pane.current.scrollHeight);
  });
  // Entries are not dropped from the top under someone who is reading.
  const from = Math.max(0, (reading.current?.from ?? entries.length) - shown);
  const last = entries.at(-1);
  const isShown = draft !== undefined || (last?.type === 'call' && last.outcome === 'open');
  function noteScroll({ scrollHeight, scrollTop, clientHeight }: HTMLElement): void {
    const isAtEnd = scrollHeight - scrollTop - clientHeight < FOLLOW_PX;
    reading.current = isAtEnd ? undefined : (reading.current ?? { from: entries.length });
  }
  return (
    <section
      class="card transcript"
      aria-label="Transcript"
      tabIndex={0}
      ref={pane}
      onScroll={(event) => noteScroll(event.currentTarget)}
    >
      {more}
      {entries.slice(from).map((entry) => (
        <EntryView key={entry.id} entry={entry} />
      ))}
      {draft?.thinking && <p class="quiet thinking">{visible(draft.thinking)}</p>}
      {draft?.text && <Markdown text={draft.text} />}
      {status.state === 'running' && status.doing && !isShown && (
        <p class="quiet">{visible(status.doing)} …</p>
      )}
    </section>
  );
}

function EntryView({ entry }: { entry: Entry }): VNode | null {
  return useMemo(() => (entry.type === 'call' ? <CallView {...entry} /> : eventView(entry)), [entry]);
}

function CallView({ summary, outcome, text, diff }: Call): VNode {
  const [chosen, choose] = useState<boolean>();
  const isOpen = chosen ?? (outcome !== 'passed' || diff !== undefined);
  function toggle(event: Event): void {
    event.preventDefault();
    choose(!isOpen);
  }
  return (
    <details class="call" open={isOpen}>
      <summary onClick={toggle}>
        <span class={outcome} role="img" aria-label={outcome}>
          {MARKS[outcome]}
        </span>
        <code>{visible(oneLine(summary, 300))}</code>
      </summary>
      {isOpen &&
        (diff && outcome === 'passed' ? (
          <Diff text={hunksOf(diff)} />
        ) : (
          text.trim() && <Verbatim text={text} />
        ))}
    </details>
  );
}

function eventView(event: SessionEvent): VNode | null {
  const by = 'by' in event && event.by ? ` by ${event.by}` : '';
  switch (event.type) {
    case 'started':
      return messageView('Task', event.task);
    case 'message':
      return messageView(event.by ?? 'Message', event.text);
    case 'reply':
      return (
        <>
          {event.thinking.trim() && (
            <details class="quiet thinking">
              <summary>Thinking</summary>
              {visible(event.thinking)}
            </details>
          )}
          {event.text.trim() && <Markdown text={event.text} />}
        </>
      );
    case 'note':
      return line(event.text, event.level === 'warning' ? 'warning' : 'quiet');
    case 'request':
      return line(`Asks: ${event.request.summary}`, 'warning');
    case 'decision': {
      const words = `${event.decision === 'allow' ? 'Allowed' : 'Denied'}${by}: ${event.message ?? event.request.summary}`;
      return line(words, event.decision === 'allow' ? 'good' : 'bad');
    }
    case 'budget':
      return line(`Budget set to ${formatBudget(event.budget)}${by}`);
    case 'configured':
      return line(
        `Changed at ${clock(event.time)}${by}: ${event.changes.map((change) => describeChange(change)).join('; ')}`,
      );
    case 'paused':
      return line(`Paused${by}`);
    case 'resumed':
      return line(`Resumed${by}`);
    case 'retry':
      return line(`${event.reason}; next try at ${clock(event.until)}. ${event.detail}`, 'warning');
    case 'breaker':
      return line(`Gave up fixing "${event.fault}" after ${plural(event.tries, 'attempt')}`, 'warning');
    case 'compacted':
      return line(`Compacted the conversation from ${event.before} to ${event.after} tokens`);
    case 'rewound':
      return line(`Rewound to step ${event.to}, as step ${event.step}`);
    case 'child-started':
    case 'child-ended':
      return (
        <p class="line quiet">
          <a href={sessionLink(event.child)}>{event.child}</a>{' '}
          {visible(
            event.type === 'child-started'
              ? `started: ${event.task}`
              : `${event.state}: ${oneLine(event.result, 200)}`,
          )}
        </p>
      );
    case 'pull-request':
      return <PullLine pull={event.pullRequest} />;
    case 'ended':
      // The final answer has been shown, as the last reply.
      return event.state === 'done' ? line('Done', 'good') : line(event.result, 'bad');
    default:
      return null;
  }
}

function messageView(who: string, text: string): VNode {
  return (
    <p class="said">
      <strong>{visible(who)}</strong>
      {visible(text.replaceAll('\r\n', '\n'))}
    </p>
  );
}

function line(text: string, tone = 'quiet'): VNode {
  return <p class={`line ${tone}`}>{visible(text)}</p>;
}
