import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { type Status, hasEnded } from '../../../../workflows/protocol/status.ts';
import { groupNotLanded } from '../../../client/failures.ts';
import { choiceProblem } from '../../../client/unit-choices.ts';
import type { Unit } from '../../../client/unit-log.ts';
import { useMore } from '../parts.tsx';
import { FailureBox } from './failure-group.tsx';
import { useUnits } from './use-units.ts';

const GROUPS_AT_FIRST = 5;

/** What did not land and why: the parked, the skipped and, once the campaign has ended, the unfinished. */
export function NotLanded({ status }: { status: Status }): VNode | null {
  const { value: units } = useUnits(status);
  return units ? <FailureGroups title="What did not land" status={status} units={units} /> : null;
}

export function FailureGroups({
  title,
  status,
  units,
}: {
  title: string;
  status: Status;
  units: Unit[];
}): VNode | null {
  const isOver = hasEnded(status.state);
  const groups = useMemo(() => groupNotLanded(units, isOver), [units, isOver]);
  const [shown, more] = useMore(groups.length, GROUPS_AT_FIRST, 'Show more reasons');
  const problem = choiceProblem(status);
  if (groups.length === 0) return null;
  return (
    <section class="stack" aria-label={title}>
      <h2>{title}</h2>
      {problem && <p class="quiet">{problem}</p>}
      {groups.slice(0, shown).map((group) => (
        <FailureBox key={`${group.state} ${group.key}`} status={status} state={group.state} group={group} />
      ))}
      {more}
    </section>
  );
}
