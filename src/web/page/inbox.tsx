import type { VNode } from 'preact';
import type { Overview } from '../routes/overview.ts';
import { useMore } from './parts.tsx';
import { RequestCard } from './request.tsx';

const REQUESTS_AT_FIRST = 50;

export function Inbox({ inbox, sessions }: Overview): VNode {
  const [shown, more] = useMore(inbox.length, REQUESTS_AT_FIRST);
  const running = sessions.filter(({ state }) => state === 'running').length;
  return (
    <div class="narrow stack">
      <h1>Inbox</h1>
      {inbox.length === 0 && (
        <p class="empty">
          Nothing needs you.{' '}
          {running > 0 ? <a href="#/sessions">{running} running</a> : <a href="#/new">Start a session</a>}
        </p>
      )}
      {inbox.slice(0, shown).map((request, place) => (
        <RequestCard key={`${request.session} ${request.id}`} request={request} place={place} />
      ))}
      {more}
    </div>
  );
}
