import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { formatAmount } from '../../../workflows/protocol/budget.ts';
import { describePull } from '../../../workflows/protocol/status.ts';
import { plural, visible } from '../../../workflows/protocol/text.ts';
import { ago } from '../../cli/views/time.ts';
import { describeLanded } from '../../client/unit-wording.ts';
import type { SessionRow } from '../routes/overview.ts';
import { Badge, sessionLink, useMore } from './parts.tsx';

const ROWS_AT_FIRST = 100;

export function SessionList({ sessions }: { sessions: SessionRow[] }): VNode {
  const [filter, setFilter] = useState('');
  const found = sessions.filter(({ id, state, task, repo }) =>
    `${id} ${state} ${task} ${repo}`.toLowerCase().includes(filter.trim().toLowerCase()),
  );
  const [shown, more] = useMore(found.length, ROWS_AT_FIRST);
  return (
    <div class="narrow stack">
      <header class="spread">
        <h1>Sessions</h1>
        <input
          type="search"
          aria-label="Filter"
          placeholder="Filter"
          onInput={(event) => setFilter(event.currentTarget.value)}
        />
      </header>
      {found.length === 0 ? (
        <p class="empty">
          No sessions. <a href="#/new">Start one</a>
        </p>
      ) : (
        <ul class="rows">
          {found.slice(0, shown).map((session) => (
            <Row key={session.id} {...session} />
          ))}
        </ul>
      )}
      {more}
    </div>
  );
}

function Row({
  id,
  state,
  task,
  repo,
  steps,
  spent,
  units,
  startedAt,
  pullRequests = [],
}: SessionRow): VNode {
  const facts = [
    id,
    repo.split('/').at(-1),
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
        <Badge state={state} />
      </a>
    </li>
  );
}
