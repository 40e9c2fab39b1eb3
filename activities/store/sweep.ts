// Takes sessions out of the store. Content is shared between sessions, so it goes only if no other one names it.
import type { SessionRecord } from '../../workflows/protocol/session.ts';
import { ifDamaged, pages, type Store } from './store.ts';

/** The logs, the tables, and the records of other tables, that are kept under a session's uuid. */
const LOGS = ['steps', 'events', 'ledger', 'jobs', 'logbooks'];
const TABLES = ['outcomes', 'claims', 'halts', 'commands', 'runs', 'vouched'];
const RECORDS = ['campaigns', 'proposals', 'notes'];

/** Anything that looks like a hash counts as one, so no format has to be known here. So does a saved output's id. */
const NAME = /(?<![0-9a-f])[0-9a-f]{64}(?![0-9a-f])|output:([0-9a-f]{12})/g;
const OUTPUT_ID_LENGTH = 12;

/**
 * Deletes all that the store has for `doomed`, except their records and content that `kept` needs or that was
 * put since `before`. It can be cut short, and run again.
 */
export async function sweep(
  store: Store,
  doomed: SessionRecord[],
  kept: SessionRecord[],
  before: Date,
): Promise<void> {
  const needed = await contentOf(store, kept, new Set());
  // Content goes before whatever names it, so that a later run still finds the rest.
  for (const hash of [...(await contentOf(store, doomed, needed))].reverse()) {
    if (await store.deleteContent(hash, before))
      await store.delete('outputs', hash.slice(0, OUTPUT_ID_LENGTH));
  }
  for (const { uuid } of doomed.map(({ ref }) => ref)) {
    for (const log of LOGS) await store.deleteLog(log, uuid);
    for (const table of TABLES) await store.deleteTable(`${table}/${uuid}`);
    for (const table of RECORDS) await store.delete(table, uuid);
  }
}

/** The content that the sessions lead to, short of `known`. Each hash comes after one that names it. */
async function contentOf(store: Store, records: SessionRecord[], known: Set<string>): Promise<Set<string>> {
  const found = new Set<string>();
  const scan = async (text: string): Promise<void> => {
    for (const [name, output] of text.matchAll(NAME)) {
      const hash = output ? await store.get<string>('outputs', output).catch(ifDamaged) : name;
      if (hash && !known.has(hash)) found.add(hash);
    }
  };
  for (const record of records) {
    const { uuid } = record.ref;
    const others = await Promise.all(RECORDS.map((table) => store.get(table, uuid).catch(ifDamaged)));
    const tables = await Promise.all(['outcomes', 'runs'].map((table) => store.list(`${table}/${uuid}`)));
    await scan(JSON.stringify([record, others, tables]));
    for (const log of LOGS)
      for await (const { items } of pages(store, log, uuid)) await scan(JSON.stringify(items));
  }
  // A set's iterator also visits what is added meanwhile.
  for (const hash of found) await scan((await store.getContent(hash).catch(ifDamaged)) ?? '');
  return found;
}
