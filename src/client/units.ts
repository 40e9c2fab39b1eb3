import { getRecord } from '../../activities/store/sessions.ts';
import { ifDamaged, type Store } from '../../activities/store/store.ts';
import { readList } from '../../activities/store/units.ts';
import { batchesOf } from '../../activities/system/batches.ts';
import type { UnitChange, UnitState } from '../../workflows/protocol/campaign.ts';
import type { SessionEvent } from '../../workflows/protocol/events.ts';
import type { SessionRecord } from '../../workflows/protocol/session.ts';
import type { Status } from '../../workflows/protocol/status.ts';
import type { Context } from './context.ts';
import { reader } from './events.ts';
import { knownRecord } from './watch.ts';

const READS_AT_ONCE = 32;

type Spend = Status['spent'];

export interface Unit extends Omit<UnitChange, 'index'> {
  state: UnitState;
  /** A task that works alone, such as `--before`. It is not among the campaign's counts. */
  solo?: boolean;
}

/** What a campaign's log says of one unit. */
interface History {
  latest: Unit;
  /** By session, since a unit that is done again may get a new one. Undefined where the log does not say. */
  spent: Map<string, Spend | undefined>;
}

/** A campaign's units, from its log. A session has none. */
export async function units(context: Context, id: string): Promise<Unit[]> {
  return unitsOf(context.store, await knownRecord(context, id));
}

export async function unitsOf(
  store: Store,
  { ref, status }: Pick<SessionRecord, 'ref' | 'status'>,
): Promise<Unit[]> {
  if (!status.units) return [];
  const histories = new Map<number | string, History>();
  let list: string | undefined;
  for await (const event of reader(store, ref.uuid).onward()) {
    if (event.type === 'units-listed') list = event.list.hash;
    if (event.type === 'units') apply(histories, event);
  }
  await readMissingSpend(store, [...histories.values()]);

  const listed = (await readList(store, list)).map(
    ({ name }, index): History =>
      histories.get(index) ?? { latest: { name, state: 'pending' }, spent: new Map() },
  );
  const solos = [...histories.values()]
    .filter(({ latest }) => latest.solo)
    // A sync that was skipped is made up for by a later one.
    .filter(
      ({ latest }, place, all) =>
        latest.state !== 'skipped' ||
        !all.slice(place + 1).some((later) => later.latest.name === latest.name),
    );
  const asking = new Set(status.requests.map(({ session }) => session));
  return [...listed, ...solos].map(({ latest, spent }) => ({
    ...latest,
    state: latest.state === 'running' && asking.has(latest.session ?? '') ? 'waiting' : latest.state,
    spent: total([...spent.values()]),
  }));
}

function apply(
  histories: Map<number | string, History>,
  { state, units }: SessionEvent & { type: 'units' },
): void {
  for (const { index, ...unit } of units) {
    const key = index ?? unit.session ?? unit.name;
    const earlier = histories.get(key);
    const spent = earlier?.spent ?? new Map<string, Spend | undefined>();
    if (unit.session && !unit.byScript) spent.set(unit.session, unit.spent);
    const latest = {
      ...(earlier?.latest.escalated && { escalated: true }),
      ...unit,
      state,
      ...(index === undefined && { solo: true }),
    };
    histories.set(key, { latest, spent });
  }
}

/** Only the units under way need a read, and those that version 1 logged. */
async function readMissingSpend(store: Store, histories: History[]): Promise<void> {
  const missing = histories.flatMap(({ spent }) =>
    [...spent.keys()].filter((session) => !spent.get(session)).map((session) => ({ spent, session })),
  );
  for (const batch of batchesOf(missing, READS_AT_ONCE)) {
    await Promise.all(
      batch.map(async ({ spent, session }) =>
        spent.set(session, (await getRecord(store, session).catch(ifDamaged))?.status.spent),
      ),
    );
  }
}

function total(parts: (Spend | undefined)[]): Spend {
  return parts
    .filter((part) => part !== undefined)
    .reduce(
      (sum, { usd, tokens }) => ({
        usd: sum.usd === null || usd === null ? null : sum.usd + usd,
        tokens: sum.tokens + tokens,
      }),
      { usd: 0, tokens: 0 },
    );
}
