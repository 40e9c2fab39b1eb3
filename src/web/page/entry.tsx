import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { formatBudget } from '../../../workflows/protocol/budget.ts';
import { wordingOf } from '../../../workflows/protocol/choices.ts';
import type { SessionEvent } from '../../../workflows/protocol/events.ts';
import { summarizeRequest } from '../../../workflows/protocol/names.ts';
import { describeChange } from '../../../workflows/protocol/setting-changes.ts';
import { oneLine, plural, visible } from '../../../workflows/protocol/text.ts';
import { clock } from '../../cli/views/time.ts';
import { UnitLines } from './campaign/unit-lines.tsx';
import { Diff } from './diff.tsx';
import type { Call, Entry, Exchange } from './log.ts';
import { Markdown } from './markdown.tsx';
import { Verbatim, sessionLink } from './parts.tsx';
import { PullLine } from './pulls.tsx';

const MARKS = { open: '●', passed: '✓', failed: '✗' };
const HEADING_LENGTH = 200;

/** Which entries a person has folded or unfolded. It outlasts their elements, which go as they scroll out of sight. */
const unfolded = new Map<string, boolean>();

/** One entry of a transcript. */
export function EntryView({ entry, isUnread }: { entry: Entry; isUnread: boolean }): VNode | null {
  return useMemo(() => {
    if (entry.type === 'call') return <CallView {...entry} />;
    if (entry.type === 'exchange') return <ExchangeView {...entry} />;
    if (entry.type !== 'fork') return eventView(entry, isUnread);
    const { id, step } = entry.origin;
    return (
      <p class="line parting">
        Forked here from <a href={sessionLink(id)}>{visible(id)}</a>, after step {step}
      </p>
    );
  }, [entry, isUnread]);
}

interface FoldProps {
  id: string;
  heading: VNode;
  isOpenAtFirst?: boolean;
  /** Called only when it is open. */
  children: () => VNode;
}

function Fold({ id, heading, isOpenAtFirst = false, children }: FoldProps): VNode {
  const [isOpen = isOpenAtFirst, setOpen] = useState(unfolded.get(id));
  function toggle(event: Event): void {
    event.preventDefault();
    unfolded.set(id, !isOpen);
    setOpen(!isOpen);
  }
  return (
    <details class="call" open={isOpen}>
      <summary onClick={toggle}>{heading}</summary>
      {isOpen && children()}
    </details>
  );
}

function CallView({ id, summary, outcome, text, diff }: Call): VNode {
  const short = oneLine(summary, HEADING_LENGTH);
  const heading = (
    <>
      <span class={outcome} role="img" aria-label={outcome}>
        {MARKS[outcome]}
      </span>
      <code>{visible(short)}</code>
    </>
  );
  const output = (): VNode | false =>
    diff && outcome === 'passed' ? <Diff text={diff} /> : text.trim() !== '' && <Output text={text} />;
  return (
    <Fold id={id} heading={heading} isOpenAtFirst={outcome !== 'passed' || diff !== undefined}>
      {() => (
        <>
          {short !== summary.trim() && <Verbatim text={summary} />}
          {output()}
        </>
      )}
    </Fold>
  );
}

function Output({ text }: { text: string }): VNode {
  return (
    <div class="output" tabIndex={0}>
      <Verbatim text={text} />
    </div>
  );
}

function ExchangeView({ id, request, decision }: Exchange): VNode {
  const { kind, summary, detail } = request;
  const verdict = decision && `${wordingOf(request).done[decision.decision]} by ${decision.by}`;
  if (kind === 'question') {
    return (
      <div class="stack">
        {request.unit && <p class="line warning">{visible(request.unit)} asks:</p>}
        <Markdown text={detail || summary} />
        {verdict && messageView(verdict, decision.message ?? '')}
      </div>
    );
  }
  const heading = (
    <>
      <span class="warning" aria-hidden>
        ?
      </span>
      <span class="line warning">Asks: {visible(summarizeRequest(request))}</span>
    </>
  );
  return (
    <>
      <Fold id={id} heading={heading}>
        {() => <Verbatim text={detail || summary} />}
      </Fold>
      {verdict &&
        line(
          [verdict, decision.message].filter(Boolean).join(': '),
          decision.decision === 'allow' ? 'good' : 'bad',
        )}
    </>
  );
}

function eventView(event: SessionEvent, isUnread: boolean): VNode | null {
  const by = 'by' in event && event.by ? ` by ${event.by}` : '';
  switch (event.type) {
    case 'started':
      return messageView('Task', event.task);
    case 'message':
      return messageView(event.by ?? 'Message', event.text, isUnread);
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
    case 'units':
      return <UnitLines {...event} />;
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

function messageView(who: string, text: string, isUnread = false): VNode {
  return (
    <p class={isUnread ? 'said unread' : 'said'}>
      <strong>
        {visible(who)}
        {isUnread && ' · not read yet'}
      </strong>
      {visible(text.replaceAll('\r\n', '\n'))}
    </p>
  );
}

function line(text: string, tone = 'quiet'): VNode {
  return <p class={`line ${tone}`}>{visible(text)}</p>;
}
