import type { VNode } from 'preact';
import type { SessionEvent } from '../../../../workflows/protocol/events.ts';
import { visible } from '../../../../workflows/protocol/text.ts';
import { describeMove, remarkOn } from '../../../client/unit-wording.ts';
import { UnitName } from './unit-parts.tsx';

const UNITS_SHOWN = 10;
const TONES: Record<string, string> = { landed: 'good', parked: 'bad' };

/** A transcript's lines for units that have moved on. */
export function UnitLines({ state, units }: SessionEvent & { type: 'units' }): VNode {
  return (
    <div>
      {units.slice(0, UNITS_SHOWN).map((change) => {
        const unit = { ...change, state };
        return (
          <p class={`line ${TONES[state] ?? 'quiet'}`}>
            <UnitName {...unit} /> {visible([describeMove(unit), remarkOn(unit)].filter(Boolean).join(': '))}
          </p>
        );
      })}
      {units.length > UNITS_SHOWN && <p class="line quiet">and {units.length - UNITS_SHOWN} more</p>}
    </div>
  );
}
