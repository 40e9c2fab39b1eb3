import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { visible } from '../../../workflows/protocol/text.ts';
import type { Unit } from '../../client/units.ts';
import { usePolled } from './hooks.ts';
import { Problem, sessionLink, useMore } from './parts.tsx';
import { sessionPath } from './server.ts';

const UNITS_AT_FIRST = 500;
const STATES: Unit['state'][] = ['landed', 'landing', 'running', 'waiting', 'parked', 'skipped', 'pending'];

/** A campaign's grid. The counts above it filter it. */
export function Units({ id }: { id: string }): VNode {
  const { value: units = [], error } = usePolled<Unit[]>(`${sessionPath(id)}/units`);
  const [only, setOnly] = useState<Unit['state']>();
  const found = units.filter(({ state }) => !only || state === only);
  const [shown, more] = useMore(found.length, UNITS_AT_FIRST);
  return (
    <>
      <Problem text={error} />
      <fieldset aria-label="Show only">
        {STATES.map((state) => {
          const { length } = units.filter((unit) => unit.state === state);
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
        {found.slice(0, shown).map(({ name, state, session, note }) => (
          <li key={`${name} ${session}`} class={state}>
            <a href={session && sessionLink(session)} title={note && visible(note)}>
              <code>{visible(name)}</code>
              <span>{note ? `${state}: ${visible(note)}` : state}</span>
            </a>
          </li>
        ))}
      </ul>
      {more}
    </>
  );
}
