import type { Environment, Home } from '../system/home.ts';
import { FileStore } from './file-store.ts';
import type { Store } from './store.ts';

export async function openStore(home: Home, env: Environment = {}): Promise<Store> {
  const url = env.BELAY_STORE_URL?.trim();
  if (!url) return FileStore.open(home.store);
  const { PostgresStore } = await import('./postgres-store.ts');
  return PostgresStore.open(url);
}
