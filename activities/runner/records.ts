import { readFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { VERSION } from '../../workflows/protocol/version.ts';
import { BelayError, ifExists } from '../system/errors.ts';
import { writeDurably } from '../system/files.ts';
import { sha256 } from '../system/hash.ts';
import type { ChangesJob, Outcome } from './jobs.ts';

/** What is known of a key. Without an outcome it is a claim: the job may have begun. */
export interface JobRecord {
  /** That of the runner which wrote it. */
  version?: number;
  /** The changes that were about to be made. A command's text and environment are never written. */
  intent?: ChangesJob;
  outcome?: Outcome;
}

/** One file for each key. Only the runner in charge writes them. */
export class Records {
  constructor(private readonly folder: string) {}

  async read(key: string): Promise<JobRecord | undefined> {
    const text = await ifExists(readFile(this.file(key), 'utf8'));
    try {
      return text === undefined ? undefined : (JSON.parse(text) as JobRecord);
    } catch {
      throw new BelayError(`${this.file(key)} is damaged. Delete it to let its job run again.`);
    }
  }

  async write(key: string, record: JobRecord): Promise<void> {
    await writeDurably(
      this.file(key),
      JSON.stringify({ version: VERSION, key, host: hostname(), ...record }),
    );
  }

  outputFolder(key: string): string {
    return join(this.folder, `${idOf(key)}.output`);
  }

  private file(key: string): string {
    return join(this.folder, `${idOf(key)}.json`);
  }
}

/** Stands for a key, which can be any text, in file names and process marks. */
export function idOf(key: string): string {
  return sha256(key).slice(0, 32);
}
