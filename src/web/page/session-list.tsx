import type { VNode } from 'preact';
import { formatAmount } from '../../../workflows/protocol/budget.ts';
import { describePull } from '../../../workflows/protocol/status.ts';
import { plural, visible } from '../../../workflows/protocol/text.ts';
import { ago } from '../../cli/views/time.ts';
import { describeLanded } from '../../client/unit-wording.ts';
import type { Overview, SessionRow } from '../routes/overview.ts';
import { useQuery } from './address.ts';
import { matcherOf } from './filter.ts';
import { StateBadge, repoName, sessionLink, useMore } from './parts.tsx';

const ROWS_AT_FIRST = 100;

export function SessionList({ sessions, isEngineDown }: Overview): VNode {
  const [filter, setFilter] = useQuery('filter');
  const found = sessions.filter(matcherOf(filter));
  const [shown, more] = useMore(found.length, ROWS_AT_FIRST);
  return (
    <div class="narrow stack">
      <header class="spread">
        <h1>Sessions</h1>
        <input
          type="search"
          aria-label="Filter"
          placeholder="Filter by words or state"
          value={filter}
          onInput={(event) => setFilter(event.currentTarget.value)}
        />
      </header>
      {sessions.length === 0 && (
        <p class="empty">
          No sessions. <a href="#/new">Start one</a>
        </p>
      )}
      {sessions.length > 0 && found.length === 0 && (
        <p class="empty">
          No session matches this filter. <a href="#/sessions">Show all {sessions.length}</a>
        </p>
      )}
      {found.length > 0 && (
        <ul class="rows">
          {found.slice(0, shown).map((session) => (
            <Row key={session.id} session={session} isEngineDown={isEngineDown} />
          ))}
        </ul>
      )}
      {more}
    </div>
  );
}

function Row({ session, isEngineDown }: { session: SessionRow; isEngineDown: boolean }): VNode {
  const { id, state, task, repo, steps, spent, units, startedAt, pullRequests = [] } = session;
  const facts = [
    id,
    repoName(repo),
    units ? describeLanded(units) : plural(steps, 'step'),
    spent.usd === null ? formatAmount('tokens', spent.tokens) : formatAmount('usd', spent.usd),
    ago(startedAt),
    ...(pullRequests.length > 1
      ? [plural(pullRequests.length, 'pull request')]
      : pullRequests.map(describePull)),
  ];
  return (
    <li>
      <a class="spread" href={sessionLink(id)}>
        <div>
          <strong>{visible(task)}</strong>
          <p class="quiet">{facts.join(' · ')}</p>
        </div>
        <StateBadge state={state} isEngineDown={isEngineDown} />
      </a>
    </li>
  );
}
