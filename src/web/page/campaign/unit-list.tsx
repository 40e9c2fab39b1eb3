import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { WindowVirtualizer } from 'virtua';
import type { Status } from '../../../../workflows/protocol/status.ts';
import { plural, visible } from '../../../../workflows/protocol/text.ts';
import { canRetry, canSkip, choiceProblem } from '../../../client/unit-choices.ts';
import type { Unit } from '../../../client/unit-log.ts';
import { matchesFilter, shownState } from '../../../client/unit-wording.ts';
import { useQuery } from '../address.ts';
import { OrderForm } from './orders.tsx';
import { type Counts, STATES } from './progress.tsx';
import { UnitRow } from './unit-parts.tsx';

/** Of a row with one line, as most are. */
const ROW_PX = 40;
const NONE: ReadonlySet<string> = new Set();

/** The listed units. Only the rows in sight are drawn. */
export function UnitList({
  status,
  units,
  counts,
}: {
  status: Status;
  units: Unit[];
  counts: Counts;
}): VNode {
  const [text, setText] = useQuery('q');
  const [only, setOnly] = useQuery('state');
  const [picked, setPicked] = useState(NONE);
  const found = useMemo(
    () => units.filter((unit) => (!only || shownState(unit) === only) && matchesFilter(unit, text)),
    [units, only, text],
  );
  const mayPick = choiceProblem(status) === undefined;
  const pickable = useMemo(() => found.filter(isPickable), [found]);
  // An order must not reach a unit that the filter hides.
  const chosen = useMemo(() => pickable.filter(({ name }) => picked.has(name)), [pickable, picked]);

  function toggle(name: string): void {
    const next = new Set(picked);
    if (!next.delete(name)) next.add(name);
    setPicked(next);
  }
  const picker = (unit: Unit): VNode => (
    <input
      type="checkbox"
      aria-label={`Select ${visible(unit.name)}`}
      disabled={!isPickable(unit)}
      checked={isPickable(unit) && picked.has(unit.name)}
      onChange={() => toggle(unit.name)}
    />
  );

  return (
    <section class="stack" aria-label="Units">
      <div class="unit-filters">
        <input
          type="search"
          aria-label="Filter units"
          placeholder="Filter units"
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
        />
        <fieldset aria-label="Show only">
          {STATES.filter((state) => counts.has(state) || state === only).map((state) => (
            <button
              key={state}
              class="state"
              data-state={state}
              aria-pressed={state === only}
              onClick={() => setOnly(state === only ? '' : state)}
            >
              {counts.get(state) ?? 0} {state}
            </button>
          ))}
        </fieldset>
      </div>
      <div class="box">
        <header class="pinned">
          {mayPick && (
            <input
              type="checkbox"
              aria-label="Select all"
              disabled={pickable.length === 0}
              checked={chosen.length > 0 && chosen.length === pickable.length}
              indeterminate={chosen.length > 0 && chosen.length < pickable.length}
              onChange={() => setPicked(chosen.length > 0 ? NONE : new Set(pickable.map(({ name }) => name)))}
            />
          )}
          <p class="total" role="status">
            {mayPick && chosen.length > 0
              ? `${chosen.length} selected`
              : `${found.length < units.length ? `${found.length} of ` : ''}${plural(units.length, 'unit')}`}
          </p>
          {mayPick && (
            <OrderForm id={status.id} units={chosen} topic="chosen" onAccepted={() => setPicked(NONE)} />
          )}
        </header>
        {found.length === 0 && <p class="none">No unit matches.</p>}
        <WindowVirtualizer as="ul" item="li" data={found} itemSize={ROW_PX}>
          {(unit: Unit) => (
            <UnitRow key={unit.name} id={status.id} unit={unit} picker={mayPick && picker(unit)} />
          )}
        </WindowVirtualizer>
      </div>
    </section>
  );
}

function isPickable(unit: Unit): boolean {
  return canRetry(unit) || canSkip(unit);
}
