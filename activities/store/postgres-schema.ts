import type { ClientBase } from 'pg';
import { writtenByNewer } from '../../workflows/protocol/version.ts';
import { BelayError } from '../system/errors.ts';

/** Version n of the schema is the first n of these. One that has been released never changes. */
export const MIGRATIONS = [
  // JSON is kept as text, because jsonb refuses the escapes for NUL and for half a surrogate pair.
  `CREATE TABLE belay.content (hash text PRIMARY KEY, body bytea NOT NULL, written timestamptz NOT NULL);
   CREATE TABLE belay.records (name text, key text, value text NOT NULL, PRIMARY KEY (name, key));
   CREATE TABLE belay.logs (name text, key text, length bigint NOT NULL, PRIMARY KEY (name, key));
   CREATE TABLE belay.batches (
     name text, key text, position bigint, items text NOT NULL,
     PRIMARY KEY (name, key, position),
     FOREIGN KEY (name, key) REFERENCES belay.logs ON DELETE CASCADE
   );`,
];

/** "belay" in ASCII. */
const LOCK = 0x62656c6179;

/** Brings the schema up to date, whole or not at all. An up-to-date one needs no right to create anything. */
export async function migrateSchema(client: ClientBase, migrations = MIGRATIONS): Promise<void> {
  if ((await versionOf(client, migrations)) === migrations.length) return;
  // Workers start together. The lock comes before the transaction, which then sees what its last holder made.
  await client.query('SELECT pg_advisory_lock($1)', [LOCK]);
  try {
    await client.query(`CREATE SCHEMA IF NOT EXISTS belay;
      CREATE TABLE IF NOT EXISTS belay.migrations (version int PRIMARY KEY, applied timestamptz DEFAULT now())`);
    const version = await versionOf(client, migrations);
    const due = migrations.map((sql, index) => `${sql}; INSERT INTO belay.migrations VALUES (${index + 1});`);
    // The statements of one query are one transaction.
    await client.query(due.slice(version).join('\n'));
  } finally {
    await client.query('SELECT pg_advisory_unlock($1)', [LOCK]);
  }
}

async function versionOf(client: ClientBase, known: string[]): Promise<number> {
  const table = await client.query(`SELECT WHERE to_regclass('belay.migrations') IS NOT NULL`);
  if (table.rowCount === 0) return 0;
  const { rows } = await client.query<{ max: number | null }>('SELECT max(version) FROM belay.migrations');
  const version = rows[0]?.max ?? 0;
  if (version <= known.length) return version;
  throw new BelayError(writtenByNewer('The PostgreSQL store'));
}
