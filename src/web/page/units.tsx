import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { visible } from '../../../workflows/protocol/text.ts';
import { remarkOn, type ShownState, shownState } from '../../client/unit-wording.ts';
import type { Unit } from '../../client/units.ts';
import { usePolled } from './hooks.ts';
import { Problem, sessionLink, useMore } from './parts.tsx';
import { sessionPath } from './server.ts';

const UNITS_AT_FIRST = 500;
const STATES: ShownState[] = [
  'landed',
  'unchanged',
  'landing',
  'running',
  'waiting',
  'parked',
  'skipped',
  'pending',
];

/** A campaign's grid. The counts above it filter it. */
export function Units({ id }: { id: string }): VNode {
  const { value: units = [], error } = usePolled<Unit[]>(`${sessionPath(id)}/units`);
  const [only, setOnly] = useState<ShownState>();
  const found = units.filter((unit) => !only || shownState(unit) === only);
  const [shown, more] = useMore(found.length, UNITS_AT_FIRST);
  return (
    <>
      <Problem text={error} />
      <fieldset aria-label="Show only">
        {STATES.map((state) => {
          const { length } = units.filter((unit) => shownState(unit) === state);
          return (
            (length > 0 || state === only) && (
              <button
                key={state}
                class={`badge ${state}`}
                aria-pressed={state === only}
                onClick={() => setOnly(state === only ? undefined : state)}
              >
                {length} {state}
              </button>
            )
          );
        })}
      </fieldset>
      <ul class="units" aria-label="Units">
        {found.slice(0, shown).map((unit) => (
          <Tile key={`${unit.name} ${unit.session}`} unit={unit} />
        ))}
      </ul>
      {more}
    </>
  );
}

function Tile({ unit }: { unit: Unit }): VNode {
  const { name, session, byScript } = unit;
  const [state, remark] = [shownState(unit), visible(remarkOn(unit))];
  return (
    <li class={state}>
      <a href={session && !byScript ? sessionLink(session) : undefined} title={remark || undefined}>
        <code>{visible(name)}</code>
        <span>{remark ? `${state}: ${remark}` : state}</span>
      </a>
    </li>
  );
}
