import type { LoggedUnit } from '../../workflows/protocol/campaign.ts';
import type { SessionEvent } from '../../workflows/protocol/events.ts';
import type { InputOf, OutcomeOf, Work } from '../session/work.ts';
import { EVENTS } from '../store/sessions.ts';
import { pages } from '../store/store.ts';
import { readList } from '../store/units.ts';

/** A unit that has landed or was skipped has left the workflow's state, and only the log knows of it. */
export async function findUnits(
  { store, session }: Work,
  { list, wanted }: InputOf<'findUnits'>,
): OutcomeOf<'findUnits'> {
  const all = (await readList(store, list)).map(({ name, after }, index): LoggedUnit => ({
    index,
    name,
    after,
    state: 'pending',
  }));
  const seen = new Set<string>();
  for await (const { items } of pages<SessionEvent>(store, EVENTS, session.uuid)) {
    for (const event of items) {
      if (event.type !== 'units' || seen.has(event.id)) continue;
      seen.add(event.id);
      for (const { index = -1, session, unchanged } of event.units) {
        const unit = all[index];
        if (unit) Object.assign(unit, { state: event.state, session: session ?? unit.session, unchanged });
      }
    }
  }
  const byKey = new Map(
    all.flatMap((unit) => [unit.index, unit.session, unit.name].map((key) => [key, unit] as const)),
  );
  return {
    units: [...new Set(wanted.flatMap((key) => byKey.get(key) ?? []))],
    unknown: wanted.filter((key) => !byKey.has(key)).map(String),
  };
}
