import type { VNode } from 'preact';
import { visible } from '../../../workflows/protocol/text.ts';
import type { Asker, Overview } from '../routes/overview.ts';
import { repoName, useMore } from './parts.tsx';
import { RequestCard } from './request.tsx';

const REQUESTS_AT_FIRST = 50;

export function Inbox({ inbox, askers, sessions, isEngineDown }: Overview): VNode {
  const [shown, more] = useMore(inbox.length, REQUESTS_AT_FIRST);
  const running = isEngineDown ? 0 : sessions.filter(({ state }) => state === 'running').length;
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
        <RequestCard
          key={`${request.session} ${request.id}`}
          request={request}
          place={place}
          from={nameOf(askers[request.session]) ?? request.session}
        />
      ))}
      {more}
    </div>
  );
}

/** "blog · Convert each post · posts/first.md". */
function nameOf(asker: Asker | undefined): string | undefined {
  if (!asker) return undefined;
  const { repo, task, unit, subagent } = asker;
  return visible(
    [repoName(repo), task, unit, subagent && `subagent ${subagent}`].filter(Boolean).join(' · '),
  );
}
