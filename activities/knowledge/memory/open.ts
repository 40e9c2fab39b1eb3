import { basename, join } from 'node:path';
import type { Store } from '../../store/store.ts';
import { sha256 } from '../../system/hash.ts';
import type { Home } from '../../system/home.ts';
import type { Fact, Memory } from './facts.ts';
import { FileMemory } from './file-memory.ts';

/**
 * A repository's memory, which all its worktrees share. It is files on this machine, unless the store serves
 * several machines: then it has to be there.
 */
export function openMemory(
  { home, store }: { home: Home; store: Store },
  { gitDir, origin }: { gitDir: string; origin?: string },
): Memory {
  const source = origin ?? gitDir;
  const label = basename(source.replace(/\/?\.git$/, '')).replace(/[^\w-]+/g, '-');
  const name = `${label.slice(0, 40)}-${sha256(source).slice(0, 8)}`;
  return store.shared
    ? storeMemory(store, `memory/${name}`)
    : new FileMemory(join(home.root, 'memory', name));
}

export function storeMemory(store: Store, table: string): Memory {
  return {
    async read() {
      const records = await store.list<{ fact: Fact }>(table);
      return { facts: records.map(({ fact }) => fact), problems: [] };
    },
    put: (fact) => store.put(table, fact.id, { version: 1, fact }),
    delete: (id) => store.delete(table, id),
  };
}
