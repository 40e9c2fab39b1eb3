import type { VNode } from 'preact';
import type { Status } from '../../../../workflows/protocol/status.ts';
import { span } from '../../../cli/views/time.ts';
import { type ShownState, describeLanded } from '../../../client/unit-wording.ts';

/** From finished to not begun. */
export const STATES: ShownState[] = [
  'landed',
  'unchanged',
  'landing',
  'running',
  'waiting',
  'parked',
  'skipped',
  'pending',
];

export type Counts = Map<ShownState, number>;

/** How far a campaign has come. `counts` are of its listed units. */
export function Progress({ status, counts }: { status: Status; counts: Counts }): VNode {
  const { state, secondsLeft } = status;
  const total = [...counts.values()].reduce((sum, count) => sum + count, 0);
  const unchanged = counts.get('unchanged') ?? 0;
  const landed = (counts.get('landed') ?? 0) + unchanged;
  const present = STATES.filter((name) => counts.has(name));
  return (
    <section class="progress" aria-label="Progress">
      <div class="spread">
        <h2>{describeLanded({ landed, total, unchanged })}</h2>
        {state === 'running' && secondsLeft !== undefined && (
          <p class="quiet">about {span(secondsLeft * 1000)} left</p>
        )}
      </div>
      <div
        class="bar"
        role="img"
        aria-label={present.map((name) => `${counts.get(name)} ${name}`).join(', ')}
      >
        {present.map((name) => (
          <span key={name} data-state={name} style={{ flexGrow: counts.get(name) }} />
        ))}
      </div>
    </section>
  );
}
