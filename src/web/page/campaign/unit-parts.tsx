import type { VNode } from 'preact';
import { formatAmount } from '../../../../workflows/protocol/budget.ts';
import { visible } from '../../../../workflows/protocol/text.ts';
import type { Unit } from '../../../client/unit-log.ts';
import { remarkOn, shownState } from '../../../client/unit-wording.ts';
import { changesLink } from '../changes/paths.ts';
import { sessionLink } from '../parts.tsx';

/** It leads to the unit's session, if it has had one. */
export function UnitName({ name, session, byScript }: Pick<Unit, 'name' | 'session' | 'byScript'>): VNode {
  const code = <code>{visible(name)}</code>;
  return session && !byScript ? (
    <a class="unit-name" href={sessionLink(session)}>
      {code}
    </a>
  ) : (
    <span class="unit-name">{code}</span>
  );
}

interface RowProps {
  /** The campaign's. */
  id: string;
  unit: Unit;
  /** Its checkbox, or the room for one. */
  picker?: VNode | false;
}

export function UnitRow({ id, unit, picker }: RowProps): VNode {
  const state = shownState(unit);
  const name = visible(unit.name);
  const remark = visible(remarkOn(unit));
  const usd = unit.spent?.usd ?? 0;
  return (
    <div class="unit">
      {picker}
      <div>
        <UnitName {...unit} />
        {remark && <p class="quiet">{remark}</p>}
      </div>
      {state === 'landed' && !unit.solo && (
        <a href={changesLink(id, { unit: unit.name })} aria-label={`Diff of ${name}`}>
          Diff
        </a>
      )}
      {usd > 0 && <span class="quiet cost">{formatAmount('usd', usd)}</span>}
      <span class="state" data-state={state}>
        {state}
      </span>
    </div>
  );
}
