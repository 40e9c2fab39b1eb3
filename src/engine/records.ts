// What the engine keeps in its folder. Only the supervisor that holds the claim writes these.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { BelayError, ifExists } from '../../activities/system/errors.ts';
import { makePrivateFolder, writeDurably } from '../../activities/system/files.ts';
import type { Home } from '../../activities/system/home.ts';
import type { ProcessIdentity } from '../../activities/system/process.ts';
import type { ShellSecrets } from '../worker/messages.ts';
import type { Ports } from './ports.ts';

const VERSION = 1;

interface Records {
  server: { process: ProcessIdentity; ports: Ports; cli: string; ready: boolean };
  worker: { process: ProcessIdentity };
  database: { server: string; complete: boolean };
  /** The exception: `service install` writes this one, and nothing else puts a key on disk. */
  credentials: ShellSecrets;
}

export function recordPath(home: Home, name: keyof Records): string {
  return join(home.engine, `${name}.json`);
}

export async function readRecord<N extends keyof Records>(
  home: Home,
  name: N,
): Promise<Records[N] | undefined> {
  const path = recordPath(home, name);
  const text = await ifExists(readFile(path, 'utf8'));
  if (text === undefined) return undefined;
  try {
    const record = JSON.parse(text) as Records[N] & { version: number };
    if (record.version === VERSION) return record;
  } catch {
    // Reported below without the parser's message, which would quote the file.
  }
  throw new BelayError(
    `${path} is damaged, or was written by a newer Belay. Upgrade Belay, or remove the file.`,
  );
}

export function writeRecord<N extends keyof Records>(home: Home, name: N, record: Records[N]): Promise<void> {
  return writeDurably(recordPath(home, name), JSON.stringify({ version: VERSION, ...record }));
}

export async function makeEngineFolders(home: Home): Promise<void> {
  await makePrivateFolder(home.engine);
  await makePrivateFolder(home.logs);
}
