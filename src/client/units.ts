import { readList } from '../../activities/store/units.ts';
import type { UnitChange, UnitState } from '../../workflows/protocol/campaign.ts';
import type { SessionEvent } from '../../workflows/protocol/events.ts';
import type { Context } from './context.ts';
import { events } from './events.ts';
import { knownRecord } from './watch.ts';

export interface Unit extends Omit<UnitChange, 'index'> {
  state: UnitState;
  /** A task that works alone, such as `--before`. It is not among the campaign's counts. */
  solo?: boolean;
}

/** A campaign's units, from its log. A session has none. */
export async function units(context: Context, id: string): Promise<Unit[]> {
  const { status } = await knownRecord(context, id);
  if (!status.units) return [];
  const changes = new Map<number | string, Unit>();
  let list: string | undefined;
  for await (const event of events(context, id, {})) {
    if (event.type === 'units-listed') list = event.list.hash;
    if (event.type === 'units') apply(changes, event);
  }
  const listed = (await readList(context.store, list)).map(
    ({ name }, index): Unit => changes.get(index) ?? { name, state: 'pending' },
  );
  const asking = new Set(status.requests.map(({ session }) => session));
  return [...listed, ...[...changes.values()].filter(({ solo }) => solo)].map((unit) =>
    unit.state === 'running' && asking.has(unit.session ?? '') ? { ...unit, state: 'waiting' } : unit,
  );
}

function apply(
  changes: Map<number | string, Unit>,
  { state, units }: SessionEvent & { type: 'units' },
): void {
  for (const { index, ...unit } of units) {
    changes.set(index ?? unit.session ?? unit.name, {
      ...unit,
      state,
      ...(index === undefined && { solo: true }),
    });
  }
}
