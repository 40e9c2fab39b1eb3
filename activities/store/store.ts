import { BelayError } from '../support/errors.ts';

/** Where a reader of a log has got to. 0 is the start. */
export type Cursor = number;

export interface Page<T> {
  items: T[];
  /** Pass this to read what follows. */
  cursor: Cursor;
}

/**
 * Content, records and logs of JSON values. Tables and logs are named by the code; keys are any text.
 * A write has reached the disk when it resolves, unless it says otherwise.
 */
export interface Store {
  /** Keeps `content` for good and returns its SHA-256. */
  putContent(content: string): Promise<string>;
  /** Throws a `DamagedEntry` if the content is missing or no longer matches its hash. */
  getContent(hash: string): Promise<string>;

  get<T>(table: string, key: string): Promise<T | undefined>;
  put<T>(table: string, key: string, value: T): Promise<void>;
  /** Returns the value that is stored afterwards: this one, or the one that came first. */
  putIfAbsent<T>(table: string, key: string, value: T): Promise<T>;
  delete(table: string, key: string): Promise<void>;
  list<T>(table: string): Promise<T[]>;

  /** With `sync: false` the items survive a crash of the process, but perhaps not a power cut. */
  append<T>(log: string, key: string, items: T[], options?: { sync: boolean }): Promise<void>;
  /** Reads on from `cursor`, a bounded amount at a time. An empty page is the end, for now. */
  read<T>(log: string, key: string, cursor: Cursor): Promise<Page<T>>;
  /** Resolves when the log may have grown past `cursor`, or `signal` aborts. */
  grown(log: string, key: string, cursor: Cursor, signal: AbortSignal): Promise<void>;

  close(): Promise<void>;
}

export class DamagedEntry extends BelayError {
  override name = 'DamagedEntry';

  constructor(entry: string, problem: string) {
    super(`The store is damaged: ${entry} ${problem}.`);
  }
}

/** For `catch`: treats a damaged entry as an absent one. */
export function ifDamaged(error: unknown): undefined {
  if (error instanceof DamagedEntry) return undefined;
  throw error;
}

export function putJson(store: Store, value: unknown): Promise<string> {
  return store.putContent(JSON.stringify(value));
}

export async function getJson<T>(store: Store, hash: string): Promise<T> {
  return JSON.parse(await store.getContent(hash)) as T;
}

/** The pages of a log, from `cursor` to its present end. */
export async function* pages<T>(store: Store, log: string, key: string, cursor = 0): AsyncGenerator<Page<T>> {
  for (;;) {
    const page = await store.read<T>(log, key, cursor);
    if (page.items.length === 0) return;
    yield page;
    cursor = page.cursor;
  }
}
