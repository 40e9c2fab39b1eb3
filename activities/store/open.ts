import type { Environment, Home } from '../system/home.ts';
import { FileStore } from './file-store.ts';
import { migrateStore } from './migrations.ts';
import type { Store } from './store.ts';

export async function openStore(home: Home, env: Environment = {}): Promise<Store> {
  const url = env.BELAY_STORE_URL?.trim();
  const store = url
    ? await (await import('./postgres-store.ts')).PostgresStore.open(url)
    : await FileStore.open(home.store);
  try {
    await migrateStore(store, url ? 'The PostgreSQL store' : `The store in ${home.store}`);
  } catch (error) {
    await store.close();
    throw error;
  }
  return store;
}
