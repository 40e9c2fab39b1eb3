import { mkdir, readdir, readFile, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { hasCode, ifExists } from '../system/errors.ts';
import {
  createDurably,
  makePrivateFolder,
  readIfExists,
  swapDurably,
  writeDurably,
} from '../system/files.ts';
import { sha256 } from '../system/hash.ts';
import { appendLines, logGrown, readLines } from './file-log.ts';
import { DamagedEntry, ifDamaged, nameFor, type Cursor, type Page, type Store } from './store.ts';

const OPEN_FILES = 64;

/** The default store: a private folder with a file for each entry and record, and one for each log. */
export class FileStore implements Store {
  readonly shared = false;

  private constructor(private readonly root: string) {}

  static async open(root: string): Promise<FileStore> {
    await makePrivateFolder(root);
    return new FileStore(root);
  }

  async putContent(content: string): Promise<string> {
    const hash = sha256(content);
    const path = this.contentPath(hash);
    // Replacing rather than skipping an existing file also repairs a damaged one.
    await inFolder(path, () => writeDurably(path, content));
    return hash;
  }

  async getContent(hash: string): Promise<string> {
    const path = this.contentPath(hash);
    const content = await ifExists(readFile(path, 'utf8'));
    if (content === undefined) throw new DamagedEntry(path, 'is missing');
    if (sha256(content) !== hash) throw new DamagedEntry(path, 'no longer matches its hash');
    return content;
  }

  async deleteContent(hash: string, before: Date): Promise<boolean> {
    const path = this.contentPath(hash);
    const file = await ifExists(stat(path));
    if (!file || file.mtime >= before) return false;
    await rm(path, { force: true });
    return true;
  }

  get<T>(table: string, key: string): Promise<T | undefined> {
    const path = this.path(table, key, '.json');
    return new Promise((resolve) => resolve(parseRecord(path, readIfExists(path))));
  }

  async put<T>(table: string, key: string, value: T): Promise<void> {
    const path = this.path(table, key, '.json');
    await inFolder(path, () => writeDurably(path, JSON.stringify(value)));
  }

  async putIfAbsent<T>(table: string, key: string, value: T): Promise<T> {
    const path = this.path(table, key, '.json');
    const made = await inFolder(path, () => createDurably(path, JSON.stringify(value)));
    return made ? value : ((await this.get<T>(table, key)) ?? value);
  }

  async update<T>(
    table: string,
    key: string,
    change: (stored: T | undefined) => T | undefined,
  ): Promise<void> {
    const path = this.path(table, key, '.json');
    for (;;) {
      const text = readIfExists(path);
      const value = change(parseOrNothing<T>(text));
      if (value === undefined) return;
      if (await inFolder(path, () => swapDurably(path, text, JSON.stringify(value)))) return;
    }
  }

  async delete(table: string, key: string): Promise<void> {
    await rm(this.path(table, key, '.json'), { force: true });
  }

  async list<T>(table: string): Promise<T[]> {
    const folder = join(this.root, table);
    const names = ((await ifExists(readdir(folder))) ?? []).filter((name) => name.endsWith('.json'));
    const records: T[] = [];
    for (let start = 0; start < names.length; start += OPEN_FILES) {
      const batch = names.slice(start, start + OPEN_FILES);
      // One damaged record must not hide the others. Asking for it by its key names the damage.
      const found = await Promise.all(
        batch.map((name) => readRecord<T>(join(folder, name)).catch(ifDamaged)),
      );
      for (const record of found) if (record !== undefined) records.push(record);
    }
    return records;
  }

  async deleteTable(table: string): Promise<void> {
    await rm(join(this.root, table), { recursive: true, force: true });
  }

  async append<T>(log: string, key: string, items: T[], { sync } = { sync: true }): Promise<void> {
    const path = this.path(log, key, '.jsonl');
    if (items.length > 0) await inFolder(path, () => appendLines(path, items, sync));
  }

  read<T>(log: string, key: string, cursor: Cursor): Promise<Page<T>> {
    return readLines(this.path(log, key, '.jsonl'), cursor);
  }

  grown(log: string, key: string, cursor: Cursor, signal: AbortSignal): Promise<void> {
    return logGrown(this.path(log, key, '.jsonl'), cursor, signal);
  }

  async deleteLog(log: string, key: string): Promise<void> {
    await rm(this.path(log, key, '.jsonl'), { force: true });
  }

  async deleteLogsExcept(log: string, keys: string[]): Promise<void> {
    const kept = new Set(keys.map((key) => this.path(log, key, '.jsonl')));
    const names = (await ifExists(readdir(join(this.root, log)))) ?? [];
    const paths = names.map((name) => join(this.root, log, name));
    for (const path of paths) if (!kept.has(path)) await rm(path, { force: true });
  }

  close(): Promise<void> {
    return Promise.resolve();
  }

  private contentPath(hash: string): string {
    if (!/^[0-9a-f]{64}$/.test(hash)) throw new DamagedEntry(hash, 'is not a hash');
    return join(this.root, 'content', hash.slice(0, 2), hash.slice(2));
  }

  private path(table: string, key: string, extension: string): string {
    return join(this.root, table, nameFor(key) + extension);
  }
}

/** Unlike `get`, it uses the thread pool, so that a table of thousands does not hold up heartbeats. */
async function readRecord<T>(path: string): Promise<T | undefined> {
  return parseRecord(path, await ifExists(readFile(path, 'utf8')));
}

function parseRecord<T>(path: string, text: string | undefined): T | undefined {
  const record = parseOrNothing<T>(text);
  if (text !== undefined && record === undefined) throw new DamagedEntry(path, 'is not JSON');
  return record;
}

function parseOrNothing<T>(text: string | undefined): T | undefined {
  try {
    return text === undefined ? undefined : (JSON.parse(text) as T);
  } catch {
    return undefined;
  }
}

/** Makes the folder only when the write finds it missing, which spares every other write a system call. */
async function inFolder<T>(path: string, write: () => Promise<T>): Promise<T> {
  try {
    return await write();
  } catch (error) {
    if (!hasCode(error, 'ENOENT')) throw error;
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    return write();
  }
}
