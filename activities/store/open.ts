import type { Home } from '../support/home.ts';
import { FileStore } from './file-store.ts';
import type { Store } from './store.ts';

export function openStore(home: Home): Promise<Store> {
  return FileStore.open(home.store);
}
