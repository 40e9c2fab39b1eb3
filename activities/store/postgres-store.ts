import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { BelayError, messageOf, UsageError } from '../system/errors.ts';
import { sha256 } from '../system/hash.ts';
import { migrateSchema } from './postgres-schema.ts';
import { DamagedEntry, nameFor, type Cursor, type Page, type Store } from './store.ts';

const PAGE = { batches: 200, bytes: 256 * 1024 };
/** Polling, unlike LISTEN, needs no connection of its own and misses nothing across a reconnection. */
const POLL_MS = 100;
/** A restart or a failover of the database is waited out for about half a minute. */
const RECONNECT = { tries: 60, pauseMs: 500 };

/** The store that several machines share. All of it is in the schema `belay`. */
export class PostgresStore implements Store {
  readonly shared = true;

  private constructor(private readonly pool: pg.Pool) {}

  static async open(url: string): Promise<PostgresStore> {
    if (!/^postgres(ql)?:\/\//i.test(url)) {
      throw new UsageError('BELAY_STORE_URL should look like postgres://user:password@host:5432/database.');
    }
    const pool = new pg.Pool({
      connectionString: url,
      application_name: 'belay',
      connectionTimeoutMillis: 10_000,
      query_timeout: 120_000,
      keepAlive: true,
    });
    // The pool drops a broken connection, and a query that was using it fails by itself.
    pool.on('error', () => {}).on('connect', (client) => client.on('error', () => {}));
    try {
      const client = await pool.connect();
      await migrateSchema(client).finally(() => client.release());
      return new PostgresStore(pool);
    } catch (error) {
      await pool.end();
      throw error instanceof BelayError ? error : new BelayError(unusable(error).message);
    }
  }

  async putContent(content: string): Promise<string> {
    const hash = sha256(content);
    // Replacing rather than skipping an existing row also repairs a damaged one.
    await this.query(
      `INSERT INTO belay.content VALUES ($1, $2, $3)
       ON CONFLICT (hash) DO UPDATE SET body = excluded.body, written = excluded.written`,
      [hash, Buffer.from(content), new Date()],
    );
    return hash;
  }

  async getContent(hash: string): Promise<string> {
    const [row] = await this.query<{ body: Buffer }>('SELECT body FROM belay.content WHERE hash = $1', [
      nameFor(hash),
    ]);
    const content = row?.body.toString();
    if (content === undefined) throw new DamagedEntry(`the content ${hash}`, 'is missing');
    if (sha256(content) !== hash) throw new DamagedEntry(`the content ${hash}`, 'no longer matches its hash');
    return content;
  }

  async deleteContent(hash: string, before: Date): Promise<boolean> {
    const sql = 'DELETE FROM belay.content WHERE hash = $1 AND written < $2 RETURNING hash';
    return (await this.query(sql, [hash, before])).length > 0;
  }

  async get<T>(table: string, key: string): Promise<T | undefined> {
    const sql = 'SELECT value FROM belay.records WHERE name = $1 AND key = $2';
    const [row] = await this.query<{ value: string }>(sql, [table, nameFor(key)]);
    return row && (JSON.parse(row.value) as T);
  }

  async put<T>(table: string, key: string, value: T): Promise<void> {
    await this.query(
      'INSERT INTO belay.records VALUES ($1, $2, $3) ON CONFLICT (name, key) DO UPDATE SET value = $3',
      [table, nameFor(key), JSON.stringify(value)],
    );
  }

  async putIfAbsent<T>(table: string, key: string, value: T): Promise<T> {
    const sql = 'INSERT INTO belay.records VALUES ($1, $2, $3) ON CONFLICT DO NOTHING RETURNING key';
    const made = await this.query(sql, [table, nameFor(key), JSON.stringify(value)]);
    return made.length > 0 ? value : ((await this.get<T>(table, key)) ?? value);
  }

  async update<T>(
    table: string,
    key: string,
    change: (stored: T | undefined) => T | undefined,
  ): Promise<void> {
    const at = [table, nameFor(key)];
    for (;;) {
      const [row] = await this.query<{ value: string }>(
        'SELECT value FROM belay.records WHERE name = $1 AND key = $2',
        at,
      );
      const value = change(row && (JSON.parse(row.value) as T));
      if (value === undefined) return;
      const written = await this.query(
        `INSERT INTO belay.records VALUES ($1, $2, $3)
         ON CONFLICT (name, key) DO UPDATE SET value = $3 WHERE records.value = $4 RETURNING key`,
        [...at, JSON.stringify(value), row?.value],
      );
      if (written.length > 0) return;
    }
  }

  async delete(table: string, key: string): Promise<void> {
    await this.query('DELETE FROM belay.records WHERE name = $1 AND key = $2', [table, nameFor(key)]);
  }

  async list<T>(table: string): Promise<T[]> {
    const sql = 'SELECT value FROM belay.records WHERE name = $1';
    return (await this.query<{ value: string }>(sql, [table])).map(({ value }) => JSON.parse(value) as T);
  }

  async deleteTable(table: string): Promise<void> {
    await this.query('DELETE FROM belay.records WHERE name = $1', [table]);
  }

  /**
   * The position comes from the log's own row, which stays locked until the commit. With a sequence, a later
   * position could commit first, and a reader would pass the earlier one for good.
   */
  async append<T>(log: string, key: string, items: T[]): Promise<void> {
    if (items.length === 0) return;
    await this.query(
      `WITH log AS (
         INSERT INTO belay.logs VALUES ($1, $2, 1)
         ON CONFLICT (name, key) DO UPDATE SET length = logs.length + 1 RETURNING length
       )
       INSERT INTO belay.batches SELECT $1, $2, length, $3 FROM log`,
      [log, nameFor(key), JSON.stringify(items)],
    );
  }

  async read<T>(log: string, key: string, cursor: Cursor): Promise<Page<T>> {
    const rows = await this.query<{ position: string; items: string }>(
      `SELECT position, items FROM (
         SELECT position, items, sum(octet_length(items)) OVER (ORDER BY position) - octet_length(items) AS before
         FROM belay.batches WHERE name = $1 AND key = $2 AND position > $3 ORDER BY position LIMIT $4
       ) next WHERE before < $5 ORDER BY position`,
      [log, nameFor(key), cursor, PAGE.batches, PAGE.bytes],
    );
    const items = rows.flatMap((row) => JSON.parse(row.items) as T[]);
    return { items, cursor: Number(rows.at(-1)?.position ?? cursor) };
  }

  async grown(_log: string, _key: string, _cursor: Cursor, signal: AbortSignal): Promise<void> {
    await sleep(POLL_MS, null, { signal }).catch(() => null);
  }

  async deleteLog(log: string, key: string): Promise<void> {
    await this.query('DELETE FROM belay.logs WHERE name = $1 AND key = $2', [log, nameFor(key)]);
  }

  async deleteLogsExcept(log: string, keys: string[]): Promise<void> {
    await this.query('DELETE FROM belay.logs WHERE name = $1 AND key <> ALL($2)', [log, keys.map(nameFor)]);
  }

  close(): Promise<void> {
    return this.pool.end();
  }

  private async query<Row extends object>(sql: string, values: unknown[]): Promise<Row[]> {
    const client = await this.connect();
    try {
      const { rows } = await client.query<Row>(sql, values);
      client.release();
      return rows;
    } catch (error) {
      client.release(true);
      throw new Error(`The PostgreSQL store failed: ${messageOf(error)}`, { cause: error });
    }
  }

  /** Only connecting is tried again. A query that failed may have committed, and an append would then repeat. */
  private async connect(): Promise<pg.PoolClient> {
    for (let tries = 1; ; tries++) {
      try {
        return await this.pool.connect();
      } catch (error) {
        if (tries === RECONNECT.tries || this.pool.ending) throw unusable(error);
        await sleep(RECONNECT.pauseMs);
      }
    }
  }
}

/** The URL stays out of the message, since it holds a password. A refusal from several addresses has only a code. */
function unusable(error: unknown): Error {
  const cause = messageOf(error) || (error as NodeJS.ErrnoException).code;
  return new Error(
    `The PostgreSQL store cannot be used: ${cause}. Check that the server runs, and BELAY_STORE_URL.`,
  );
}
