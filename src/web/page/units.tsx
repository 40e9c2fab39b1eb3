import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { groupBy } from '../../../activities/system/group-by.ts';
import { type Status, hasEnded } from '../../../workflows/protocol/status.ts';
import type { Unit } from '../../client/unit-log.ts';
import { shownState } from '../../client/unit-wording.ts';
import { FailureGroups } from './campaign/not-landed.tsx';
import { Progress } from './campaign/progress.tsx';
import { UnitList } from './campaign/unit-list.tsx';
import { UnitRow } from './campaign/unit-parts.tsx';
import { useUnits } from './campaign/use-units.ts';
import { Problem } from './parts.tsx';

/** A campaign's units. The list comes last, since it may be thousands of rows long. */
export function Units({ status }: { status: Status }): VNode {
  const { value: units, error } = useUnits(status);
  const sorted = useMemo(() => units && sortUnits(units), [units]);
  if (!sorted) return <Problem text={error} />;
  const { listed, solos, parked, counts } = sorted;
  return (
    <div class="campaign">
      <Problem text={error} />
      {listed.length > 0 && <Progress status={status} counts={counts} />}
      <FailureGroups title="Parked units" status={status} units={parked} />
      {solos.length > 0 && <OtherTasks id={status.id} tasks={solos} />}
      {listed.length > 0 ? (
        <UnitList status={status} units={listed} counts={counts} />
      ) : (
        <p class="empty">{hasEnded(status.state) ? 'It ended before any unit began.' : 'No units yet.'}</p>
      )}
    </div>
  );
}

/** A plan, a sync or a follow-up is no unit of the list, and is in none of its counts. */
function OtherTasks({ id, tasks }: { id: string; tasks: Unit[] }): VNode {
  return (
    <section class="box" aria-label="Other tasks">
      <header>
        <h2 class="total">Other tasks</h2>
      </header>
      <ul>
        {tasks.map((task) => (
          <li key={task.session ?? task.name}>
            <UnitRow id={id} unit={task} />
          </li>
        ))}
      </ul>
    </section>
  );
}

function sortUnits(units: Unit[]) {
  const listed = units.filter(({ solo }) => !solo);
  return {
    listed,
    solos: units.filter(({ solo }) => solo),
    parked: units.filter(({ state }) => state === 'parked'),
    counts: new Map([...groupBy(listed, shownState)].map(([state, { length }]) => [state, length])),
  };
}
