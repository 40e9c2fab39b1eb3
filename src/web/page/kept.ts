// What a person has typed or chosen outlasts the page, in the browser's storage.
import { useEventCount } from './hooks.ts';

const PREFIX = 'kept ';

type Update<T> = (earlier: T) => T;

/** As JSON. It also holds what the storage has no room for, until the tab closes. */
const values = new Map<string, string | null>();
const writes = new EventTarget();

addEventListener('storage', ({ key }) => {
  if (key !== null) values.delete(key);
  writes.dispatchEvent(new Event('write'));
});

/** State that every view and tab with this key shares. A value equal to `initial` takes no room. */
export function useKept<T>(key: string, initial: T): [T, (update: Update<T>) => void] {
  useEventCount(writes, 'write');
  const name = PREFIX + key;
  function read(): T {
    if (!values.has(name)) values.set(name, localStorage.getItem(name));
    const json = values.get(name);
    return json ? (JSON.parse(json) as T) : initial;
  }
  function change(update: Update<T>): void {
    const json = JSON.stringify(update(read()));
    write(name, json === JSON.stringify(initial) ? null : json);
  }
  return [read(), change];
}

function write(name: string, json: string | null): void {
  values.set(name, json);
  writes.dispatchEvent(new Event('write'));
  try {
    if (json === null) localStorage.removeItem(name);
    else localStorage.setItem(name, json);
  } catch {
    // The storage is full.
  }
}

export interface Draft {
  text: string;
  /** To spread on a field. */
  field: { value: string; onInput: (event: { currentTarget: { value: string } }) => void };
  /** Removes the text as it is now once `sending` succeeds. What is typed meanwhile stays. */
  clearAfter: (sending: Promise<unknown>) => Promise<void>;
}

/** The text of a field, until it has been sent. */
export function useDraft(key: string): Draft {
  const [text, change] = useKept(`draft ${key}`, '');
  return {
    text,
    field: { value: text, onInput: ({ currentTarget: { value } }) => change(() => value) },
    async clearAfter(sending) {
      await sending;
      change((now) => (now.startsWith(text) ? now.slice(text.length).trimStart() : now));
    },
  };
}
