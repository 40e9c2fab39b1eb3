import { BelayError } from '../system/errors.ts';
import { sha256 } from '../system/hash.ts';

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
  /** Whether workers on other machines may be using it. */
  readonly shared: boolean;

  /** Keeps `content` and returns its SHA-256. */
  putContent(content: string): Promise<string>;
  /** Throws a `DamagedEntry` if the content is missing or no longer matches its hash. */
  getContent(hash: string): Promise<string>;
  /** Deletes content that was last put before `before`, and returns whether it did. */
  deleteContent(hash: string, before: Date): Promise<boolean>;

  get<T>(table: string, key: string): Promise<T | undefined>;
  put<T>(table: string, key: string, value: T): Promise<void>;
  /** Returns the value that is stored afterwards: this one, or the one that came first. */
  putIfAbsent<T>(table: string, key: string, value: T): Promise<T>;
  /**
   * Replaces the record by what `change` makes of it, with no other `update` in between. `change` may be called several
   * times, gets undefined for an absent or damaged record, and returns undefined to leave it alone.
   */
  update<T>(table: string, key: string, change: (stored: T | undefined) => T | undefined): Promise<void>;
  delete(table: string, key: string): Promise<void>;
  list<T>(table: string): Promise<T[]>;
  deleteTable(table: string): Promise<void>;

  /** With `sync: false` the items survive a crash of the process, but perhaps not a power cut. */
  append<T>(log: string, key: string, items: T[], options?: { sync: boolean }): Promise<void>;
  /** Reads on from `cursor`, a bounded amount at a time. An empty page is the end, for now. */
  read<T>(log: string, key: string, cursor: Cursor): Promise<Page<T>>;
  /** Resolves when the log may have grown past `cursor`, or `signal` aborts. */
  grown(log: string, key: string, cursor: Cursor, signal: AbortSignal): Promise<void>;
  deleteLog(log: string, key: string): Promise<void>;
  deleteLogsExcept(log: string, keys: string[]): Promise<void>;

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

/** A key that is safe in any file system and any index stands as it is. Any other is hashed. */
export function nameFor(key: string): string {
  return /^[a-z0-9][a-z0-9._-]{0,150}$/.test(key) ? key : `_${sha256(JSON.stringify(key))}`;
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
