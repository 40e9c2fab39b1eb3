import type { VNode } from 'preact';
import { formatAmount } from '../../../workflows/protocol/budget.ts';
import type { Status } from '../../../workflows/protocol/status.ts';
import { hasEnded } from '../../../workflows/protocol/status.ts';
import { visible } from '../../../workflows/protocol/text.ts';
import { BudgetForm } from './budget.tsx';
import { Chart } from './chart.tsx';
import type { Point } from './log.ts';
import { PullLine } from './pulls.tsx';

const MARKS = { done: '✓', active: '▸', pending: '○' };

export function Sidebar({ status, points }: { status: Status; points: Point[] }): VNode {
  const { plan, spent, budget, context, state, parent } = status;
  const { repo, branch, model, mode } = status;
  const dollars = (usd: number): string => formatAmount('usd', usd);
  const tokens = (count: number): string => formatAmount('tokens', count);
  return (
    <aside class="stack">
      {status.pullRequests && !hasEnded(state) && (
        <section class="card">
          <h2>Pull requests</h2>
          {status.pullRequests.map((pull) => (
            <PullLine key={pull.number} pull={pull} />
          ))}
        </section>
      )}
      {plan.length > 0 && (
        <section class="card">
          <h2>Plan</h2>
          <ul class="marked plan">
            {plan.map(({ text, status }) => (
              <li class={status}>
                <span role="img" aria-label={status}>
                  {MARKS[status]}
                </span>
                {visible(text)}
              </li>
            ))}
          </ul>
        </section>
      )}
      {spent.usd !== null && (
        <section class="card">
          <h2>Spend</h2>
          <Meter value={spent.usd} limit={budget.usd} format={dollars} />
          <Chart name="Spend" points={points} value={({ usd }) => usd} format={dollars} />
          {!parent && !hasEnded(state) && <BudgetForm id={status.id} limit="usd" />}
        </section>
      )}
      {context && (
        <section class="card">
          <h2>Context</h2>
          <Meter value={context.tokens} limit={context.limit} format={tokens} />
          <Chart
            name="Context"
            points={points}
            value={({ contextTokens }) => contextTokens}
            format={tokens}
          />
        </section>
      )}
      <dl class="card">
        {Object.entries({ repo, branch, model, mode }).map(([name, value]) => [
          <dt>{name}</dt>,
          <dd>{value}</dd>,
        ])}
      </dl>
    </aside>
  );
}

function Meter({
  value,
  limit,
  format,
}: {
  value: number;
  limit?: number;
  format: (value: number) => string;
}): VNode {
  return (
    <label class="meter">
      <span>
        {format(value)} {limit !== undefined && <span class="quiet">of {format(limit)}</span>}
      </span>
      {limit !== undefined && <progress value={value} max={limit} />}
    </label>
  );
}
