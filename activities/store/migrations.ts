import { VERSION, writtenByNewer } from '../../workflows/protocol/version.ts';
import { BelayError } from '../system/errors.ts';
import type { Store } from './store.ts';

/**
 * By the version that each starts from. One may be cut short or run twice at once, and workers of the version
 * before it may still be at work. What they write is migrated as it is read: specs, and workflows' snapshots.
 */
const MIGRATIONS: Partial<Record<number, (store: Store) => Promise<void>>> = {
  async 1(store) {
    // Halts had no session, and so could never be swept. A workflow that still wants one sets it again.
    await store.deleteTable('halts');
    // As a log, with a cursor for each home, the remains of freed sessions are visited once.
    await store.append('freed', 'all', await store.list('remains'));
    await store.deleteTable('remains');
  },
};

/** Brings the store's layout up to this version, or refuses one that is newer. `name` is for that error. */
export async function migrateStore(store: Store, name: string): Promise<void> {
  // Version 1 kept no number in PostgreSQL, and in an empty store every migration finds nothing to do.
  const { version = 1 } = (await store.get<{ version: number }>('meta', 'format')) ?? {};
  if (version > VERSION) throw new BelayError(writtenByNewer(name));
  for (let from = version; from < VERSION; from++) {
    await MIGRATIONS[from]?.(store);
    await store.update<{ version: number }>('meta', 'format', (stored) =>
      (stored?.version ?? 1) > from ? undefined : { version: from + 1 },
    );
  }
}
