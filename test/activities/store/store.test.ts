import pg from 'pg';
import { FileStore } from '../../../activities/store/file-store.ts';
import { Ledger } from '../../../activities/store/ledger.ts';
import { migrateStore } from '../../../activities/store/migrations.ts';
import { MIGRATIONS, migrateSchema } from '../../../activities/store/postgres-schema.ts';
import { PostgresStore } from '../../../activities/store/postgres-store.ts';
import { getRecord, saveReport } from '../../../activities/store/sessions.ts';
import { DamagedEntry, pages } from '../../../activities/store/store.ts';
import { sha256 } from '../../../activities/system/hash.ts';
import { VERSION } from '../../../workflows/protocol/version.ts';
import { freePort, sql, startPostgres } from '../../support/postgres.ts';
import { makeFolder } from '../../support/repo.ts';

const ODD = 'NUL \0, half a pair \ud83d, a whole one 😀, \'"\\ $1 \r\n\u2028';
const folder = makeFolder();
let postgres;

beforeAll(async () => void (postgres = await startPostgres()));
afterAll(() => postgres.stop());

async function readAll(store, key, cursor = 0) {
  const items = [];
  for await (const page of pages(store, 'log', key, cursor)) {
    items.push(...page.items);
    cursor = page.cursor;
  }
  return { items, cursor };
}

describe.each([
  ['the file store', () => FileStore.open(folder)],
  ['the PostgreSQL store', () => PostgresStore.open(postgres.url)],
])('%s', (_name, open) => {
  // Two, opened at the same moment, as two processes would.
  let store, other;
  beforeAll(async () => void ([store, other] = await Promise.all([open(), open()])));
  afterAll(() => Promise.all([store.close(), other.close()]));

  test('keeps content under its hash, whatever characters it holds', async () => {
    for (const content of ['', 'a\0b', JSON.stringify(ODD), 'é'.repeat(2_000_000)]) {
      expect(await store.putContent(content)).toBe(sha256(content));
      expect((await other.getContent(sha256(content))) === content).toBe(true);
    }
    expect(await other.getContent(await store.putContent('half \ud83d'))).toBe('half \ufffd');
    await expect(store.getContent(sha256('never put'))).rejects.toThrow(DamagedEntry);
    await expect(store.getContent('../\0')).rejects.toThrow(DamagedEntry);
  });

  test('of two reports that are saved at once, the later revision wins', async () => {
    const ref = { id: 'raced', uuid: 'raced', spec: 'spec' };
    const report = (revision) => ({
      record: { ref, counters: { revision }, status: {} },
      events: [],
      steps: [],
    });
    for (let revision = 1; revision < 200; revision += 2) {
      await Promise.all([saveReport(store, report(revision + 1)), saveReport(other, report(revision))]);
      expect((await getRecord(store, ref.id)).counters.revision).toBe(revision + 1);
    }
  });

  test('loses none of many updates at once', async () => {
    const add = (one) => one.update('counts', 'key', (count = 0) => count + 1);
    await Promise.all(Array.from({ length: 20 }, (_, index) => add(index % 2 ? store : other)));
    expect(await store.get('counts', 'key')).toBe(20);
  });

  test('is migrated from version 1, and refused if it is newer', async () => {
    await store.put('halts', 'key', true);
    await store.put('remains', 'uuid', { environment: 'left' });
    await migrateStore(store, 'The store');
    await migrateStore(other, 'The store');
    expect([await store.list('halts'), await store.list('remains')]).toEqual([[], []]);
    expect((await store.read('freed', 'all', 0)).items).toEqual([{ environment: 'left' }]);
    await store.put('meta', 'format', { version: VERSION + 1 });
    await expect(migrateStore(store, 'The store')).rejects.toThrow('The store was written by a newer Belay');
  });

  test('deletes content only if it was last put before the time given', async () => {
    const hash = await store.putContent('short-lived');
    expect(await store.deleteContent(hash, new Date(Date.now() - 60_000))).toBe(false);
    expect(await store.deleteContent(hash, new Date(Date.now() + 60_000))).toBe(true);
    await expect(store.getContent(hash)).rejects.toThrow('is missing');
  });

  test('keeps a record apart under any key', async () => {
    const keys = ['', 'a', 'A', '../a', 'a\0', '\ud83d', '\ud83e', 'k'.repeat(10_000)];
    for (const key of keys) await store.put('records', key, { key, ODD });
    for (const key of keys) expect(await other.get('records', key)).toEqual({ key, ODD });
    await store.put('records', 'a', 0);
    await store.delete('records', 'A');
    expect([await other.get('records', 'a'), await other.get('records', 'A')]).toEqual([0, undefined]);
    expect(await other.list('records')).toHaveLength(keys.length - 1);

    await store.put('records-too', 'a', 1);
    await store.deleteTable('records');
    expect([await other.list('records'), await other.list('records-too')]).toEqual([[], [1]]);
  });

  test('gives everyone in a race the value that came first', async () => {
    const racing = Array.from({ length: 20 }, (_, n) =>
      (n % 2 ? store : other).putIfAbsent('race', 'key', n),
    );
    expect([...new Set(await Promise.all(racing))]).toEqual([await store.get('race', 'key')]);
  });

  test('reads a log on from a cursor, a bounded amount at a time', async () => {
    await store.append('log', ODD, []);
    expect(await store.read('log', ODD, 0)).toEqual({ items: [], cursor: 0 });
    await store.append('log', ODD, [ODD, { n: 1 }]);
    const first = await readAll(other, ODD);
    expect(first.items).toEqual([ODD, { n: 1 }]);

    const sizes = [600_000, ...Array(9).fill(100_000)];
    for (const size of sizes) await store.append('log', ODD, ['x'.repeat(size)], { sync: false });
    expect((await other.read('log', ODD, first.cursor)).items.length).toBeLessThan(6);
    expect((await readAll(other, ODD, first.cursor)).items.map(({ length }) => length)).toEqual(sizes);
    await store.deleteLog('log', ODD);
    expect((await readAll(other, ODD)).items).toEqual([]);
  });

  test('shows a reader that follows eight writers every item once, in the order of the log', async () => {
    const write = async (writer) => {
      for (let n = 0; n < 25; n++) await (writer % 2 ? store : other).append('log', 'busy', [[writer, n]]);
    };
    const ended = new AbortController();
    const writing = Promise.all([0, 1, 2, 3, 4, 5, 6, 7].map(write)).finally(() => ended.abort());
    const seen = [];
    for (let cursor = 0, isLast = false; !isLast;) {
      isLast = ended.signal.aborted;
      const page = await readAll(store, 'busy', cursor);
      seen.push(...page.items);
      await store.grown('log', 'busy', (cursor = page.cursor), ended.signal);
    }
    await writing;
    expect(seen).toHaveLength(200);
    expect(seen).toEqual((await readAll(other, 'busy')).items);
  });

  describe('with a ledger', () => {
    const session = (uuid, ...ancestors) => ({ id: uuid, uuid, ancestors, spec: '' });
    const row = (attempt, tokens, rest = {}) =>
      ({ attempt, tokens, usd: tokens / 4, step: true, final: true, ...rest }) as never;
    const open = { step: false, final: false };

    test('counts the last row of each attempt, an abandoned one too', async () => {
      const [writer, reader, root] = [new Ledger(store), new Ledger(other), session('one')];
      await writer.record(root, row('abandoned', 8, open));
      await writer.record(root, row('whole', 4, open));
      expect((await reader.spending(root)).own).toEqual({ usd: 3, unpriced: false, tokens: 12, steps: 0 });
      await writer.record(root, row('whole', 40));
      const checks = await Promise.all([reader.spending(root), reader.spending(root), writer.spending(root)]);
      for (const { own } of checks) expect(own).toEqual({ usd: 12, unpriced: false, tokens: 48, steps: 1 });
      expect((await reader.rows('one')).map(({ tokens }) => tokens)).toEqual([8, 40]);
    });

    test("counts a child's spend for each of its ancestors, and for no sibling", async () => {
      const ledger = new Ledger(store);
      await ledger.record(session('grandchild', 'two', 'child'), row('a', 4));
      await ledger.record(session('sibling', 'two'), row('b', 8, { usd: null }));
      expect(await ledger.spending(session('child', 'two'))).toEqual({
        own: { usd: 1, unpriced: false, tokens: 4, steps: 1 },
        shared: { usd: 1, unpriced: true, tokens: 12, steps: 2 },
      });
    });
  });
});

describe('PostgreSQL', () => {
  test('an append that commits late is not passed by a later one', async () => {
    const url = await postgres.newDatabase('late');
    const store = await PostgresStore.open(url);
    await store.append('log', 'key', ['first']);
    // The trigger holds one append, after it has its position, for as long as this test holds a lock.
    const holder = new pg.Client(url);
    await holder.connect();
    await holder.query(`SELECT pg_advisory_lock(1);
      CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NEW; END';
      CREATE TRIGGER hold AFTER INSERT ON belay.batches FOR EACH ROW
        WHEN (NEW.items = '["slow"]') EXECUTE FUNCTION hold()`);
    const waiting = async () => (await holder.query('SELECT FROM pg_locks WHERE NOT granted')).rowCount;
    const slow = store.append('log', 'key', ['slow']);
    while ((await waiting()) < 1);
    let isIn = false;
    const quick = store.append('log', 'key', ['quick']).then(() => (isIn = true));
    while (!isIn && (await waiting()) < 2);

    const early = await readAll(store, 'key');
    await Promise.all([holder.end(), slow, quick]);
    const late = await readAll(store, 'key', early.cursor);
    expect([...early.items, ...late.items]).toEqual(['first', 'slow', 'quick']);
    await store.close();
  });

  test('migrations apply once and whole, keep the data, and shut an older Belay out', async () => {
    const url = await postgres.newDatabase('migrated');
    const store = await PostgresStore.open(url);
    await store.put('table', 'key', 'kept');
    const client = new pg.Client(url);
    await client.connect();
    const next = [...MIGRATIONS, 'CREATE TABLE belay.added ()'];
    await expect(migrateSchema(client, [...next, 'NOT SQL'])).rejects.toThrow('syntax error');
    await migrateSchema(client, next);
    await migrateSchema(client, next);
    expect(await sql(url, 'SELECT version FROM belay.migrations')).toHaveLength(next.length);
    expect(await store.get('table', 'key')).toBe('kept');
    await expect(PostgresStore.open(url)).rejects.toThrow('written by a newer Belay');
    await Promise.all([client.end(), store.close()]);
  });

  test('a restart of the server is waited out', async () => {
    const store = await PostgresStore.open(postgres.url);
    await postgres.stop();
    await new Promise(setImmediate);
    await Promise.all([store.put('table', 'key', 'later'), postgres.start()]);
    expect(await store.get('table', 'key')).toBe('later');
    await store.close();
  });

  test('a URL that cannot be used is refused without showing its password', async () => {
    await expect(PostgresStore.open('mysql://x')).rejects.toThrow('should look like postgres://');
    const refusal = await PostgresStore.open(`postgres://u:hunter2@127.0.0.1:${await freePort()}/x`).catch(
      String,
    );
    expect(refusal).toMatch(/ECONNREFUSED.*BELAY_STORE_URL/);
    expect(refusal).not.toContain('hunter2');
  });
});
