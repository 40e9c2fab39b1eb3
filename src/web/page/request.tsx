import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { ALWAYS_ALLOW, wordingOf } from '../../../workflows/protocol/choices.ts';
import type { Request } from '../../../workflows/protocol/status.ts';
import { visible } from '../../../workflows/protocol/text.ts';
import { ago, clock } from '../../cli/views/time.ts';
import type { Action } from '../protocol.ts';
import { Diff } from './diff.tsx';
import { useSubmission, useFetched } from './hooks.ts';
import { Markdown } from './markdown.tsx';
import { Problem, Verbatim, sessionLink, submitOnModEnter, submitting } from './parts.tsx';
import { act, sessionPath } from './server.ts';

/** A request that appears or moves under the pointer must not catch a click that was meant for something else. */
const ARMING_MS = 400;

export function RequestCard({ request, place }: { request: Request; place: number }): VNode {
  const { id, session, kind, summary, reason, remember = [], options = [], expiresAt } = request;
  const whole = useFetched<Request>(
    request.whole && `${sessionPath(session)}/requests/${encodeURIComponent(id)}`,
  );
  const [message, setMessage] = useState('');
  const [isAnswered, setAnswered] = useState(false);
  const [armedPlace, arm] = useState<number>();
  const { busy, error, run } = useSubmission();
  useEffect(() => void setTimeout(() => arm(place), ARMING_MS), [place]);

  const { allow, deny } = wordingOf(request);
  const isQuestion = kind === 'question';
  const isUnarmed = armedPlace !== place;
  const cannotAllow =
    isUnarmed || (request.whole !== undefined && !whole.value) || (isQuestion && !message.trim());
  const answer = { request: id, message: message.trim() || undefined };
  const send = (action: Action): void => run(() => act(session, action).then(() => setAnswered(true)));

  return (
    <article class="card request" aria-label={`Request ${id}`}>
      <header>
        <span class="badge waiting">{kind}</span>
        <a href={sessionLink(session)}>{session}</a>
        <span class="quiet">{ago(request.openedAt)}</span>
      </header>
      <h2>{visible(summary)}</h2>
      <Detail {...(whole.value ?? request)} />
      {reason && <p class="quiet">{visible(reason)}</p>}
      {expiresAt && <p class="quiet">It is denied at {clock(expiresAt)} unless someone answers.</p>}
      <form onSubmit={submitting(() => cannotAllow || send({ type: 'approve', ...answer }))}>
        <fieldset disabled={busy || isAnswered}>
          {options.map((option) => (
            <button
              type="button"
              disabled={isUnarmed}
              onClick={() => send({ type: 'approve', request: id, message: option })}
            >
              {visible(option)}
            </button>
          ))}
          <textarea
            rows={1}
            aria-label="Message"
            placeholder={isQuestion ? 'Your answer' : 'A message for the agent (optional)'}
            value={message}
            onInput={(event) => setMessage(event.currentTarget.value)}
            onKeyDown={isQuestion ? submitOnModEnter : undefined}
          />
          <button class="primary" disabled={cannotAllow}>
            {allow}
          </button>
          <button type="button" disabled={isUnarmed} onClick={() => send({ type: 'deny', ...answer })}>
            {deny}
          </button>
          {remember.length > 0 && (
            <button
              type="button"
              disabled={cannotAllow}
              onClick={() => send({ type: 'approve', ...answer, remember: true })}
            >
              {ALWAYS_ALLOW} <code>{visible(remember.join(', '))}</code>
            </button>
          )}
        </fieldset>
      </form>
      <Problem text={error ?? whole.error} />
    </article>
  );
}

function Detail({ kind, summary, detail }: Request): VNode | null {
  if (detail === '' || detail === summary) return null;
  if (kind === 'tool' || kind === 'review')
    return /^@@ /m.test(detail) ? <Diff text={detail} /> : <Verbatim text={detail} />;
  return <Markdown text={detail} />;
}
