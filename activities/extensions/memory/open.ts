import { basename, join } from 'node:path';
import { FileStore } from '../../store/file-store.ts';
import type { Store } from '../../store/store.ts';
import { sha256 } from '../../support/hash.ts';
import type { Home } from '../../support/home.ts';
import type { Fact, Memory } from './facts.ts';
import { FileMemory } from './file-memory.ts';

/**
 * A repository's memory, which all its worktrees share. It is files on this machine, unless the store serves
 * several machines: then it has to be there.
 */
export function openMemory(
  { home, store }: { home: Home; store: Store },
  { gitDir }: { gitDir: string },
): Memory {
  const label = basename(gitDir.replace(/\/?\.git$/, '')).replace(/[^\w-]+/g, '-');
  const name = `${label.slice(0, 40)}-${sha256(gitDir).slice(0, 8)}`;
  return store instanceof FileStore
    ? new FileMemory(join(home.root, 'memory', name))
    : storeMemory(store, `memory/${name}`);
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
