import { EVENTS, getRecord } from '../../activities/store/sessions.ts';
import { type Cursor, ifDamaged, pages, type Store } from '../../activities/store/store.ts';
import { readList } from '../../activities/store/units.ts';
import { batchesOf } from '../../activities/system/batches.ts';
import type { SessionEvent } from '../../workflows/protocol/events.ts';
import type { SessionRecord } from '../../workflows/protocol/session.ts';
import type { Status } from '../../workflows/protocol/status.ts';
import type { Context } from './context.ts';
import { type Unit, UnitLog, type UnitNews } from './unit-log.ts';
import { knownRecord } from './watch.ts';

export type { Unit };

const READS_AT_ONCE = 32;

/** A campaign's units, from its log. A session has none. */
export async function units(context: Context, id: string): Promise<Unit[]> {
  return unitsOf(context.store, await knownRecord(context, id));
}

export async function unitsOf(
  store: Store,
  { ref, status }: Pick<SessionRecord, 'ref' | 'status'>,
): Promise<Unit[]> {
  if (!status.units) return [];
  const log = new UnitLog();
  log.add(await readUnitNews(store, ref.uuid, 0));
  return log.units(status, await readSpend(store, log.sessionsWithoutSpend()));
}

/** Reads the log of the campaign `uuid` from `cursor` to its present end. */
export async function readUnitNews(store: Store, uuid: string, cursor: Cursor): Promise<UnitNews> {
  const news: UnitNews = { cursor, events: [] };
  let list: string | undefined;
  for await (const page of pages<SessionEvent>(store, EVENTS, uuid, cursor)) {
    news.cursor = page.cursor;
    for (const event of page.items) {
      if (event.type === 'units-listed') list = event.list.hash;
      if (event.type === 'units') news.events.push(event);
    }
  }
  if (list) news.names = (await readList(store, list)).map(({ name }) => name);
  return news;
}

async function readSpend(
  store: Store,
  sessions: string[],
): Promise<Map<string, Status['spent'] | undefined>> {
  const spend = new Map<string, Status['spent'] | undefined>();
  for (const batch of batchesOf(sessions, READS_AT_ONCE)) {
    await Promise.all(
      batch.map(async (id) => spend.set(id, (await getRecord(store, id).catch(ifDamaged))?.status.spent)),
    );
  }
  return spend;
}
