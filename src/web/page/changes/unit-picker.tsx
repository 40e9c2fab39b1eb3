import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { VList } from 'virtua';
import { shownState } from '../../../client/unit-wording.ts';
import type { Unit } from '../../../client/units.ts';
import { useFetched } from '../hooks.ts';
import { Problem } from '../parts.tsx';
import { sessionPath } from '../server.ts';
import { showPath } from './files.ts';
import { Icon, Sheet } from './parts.tsx';
import { changesLink } from './paths.ts';

const ALL = 'All units';

/** Chooses the unit of a campaign whose changes are shown. */
export function UnitPicker({ id, unit }: { id: string; unit: string }): VNode {
  const [isOpen, setOpen] = useState(false);
  const name = showPath(unit) || ALL;
  return (
    <>
      <button type="button" class="unit-choice" aria-label={`Unit: ${name}`} onClick={() => setOpen(true)}>
        <span>{name}</span>
        <Icon name="chevron" />
      </button>
      {isOpen && (
        <Sheet title="Changes by unit" onClose={() => setOpen(false)}>
          <UnitList id={id} chosen={unit} onChoose={() => setOpen(false)} />
        </Sheet>
      )}
    </>
  );
}

function UnitList({ id, chosen, onChoose }: { id: string; chosen: string; onChoose: () => void }): VNode {
  const { value: units, error } = useFetched<Unit[]>(`${sessionPath(id)}/units`);
  const [filter, setFilter] = useState('');
  const landed = (units ?? []).filter((unit) => shownState(unit) === 'landed').map(({ name }) => name);
  const found = [...new Set(landed)].filter((name) =>
    name.toLowerCase().includes(filter.trim().toLowerCase()),
  );
  return (
    <div class="picker">
      <input
        type="search"
        autofocus
        aria-label="Filter units"
        placeholder="Filter units"
        value={filter}
        onInput={({ currentTarget }) => setFilter(currentTarget.value)}
      />
      <Problem text={error} />
      {units && found.length === 0 && <p class="quiet">No {filter && 'such '}unit has landed a change.</p>}
      <VList data={['', ...found]} itemSize={30}>
        {(unit: string) => (
          <a
            key={unit}
            class="pick"
            href={changesLink(id, { unit })}
            aria-current={unit === chosen}
            onClick={onChoose}
          >
            <span>{showPath(unit) || ALL}</span>
          </a>
        )}
      </VList>
    </div>
  );
}
