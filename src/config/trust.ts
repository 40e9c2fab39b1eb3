import { readFile, realpath } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { ifExists } from '../../activities/support/errors.ts';
import { makePrivateFolder, writeDurably } from '../../activities/support/files.ts';
import { sha256 } from '../../activities/support/hash.ts';
import type { Home } from '../../activities/support/home.ts';
import { printable } from './explain.ts';
import { readConfig } from './file.ts';
import { type Entry, entriesOf, nameOf } from './layers.ts';
import { mayNeedTrust } from './restrictions.ts';

export interface Trust {
  /** The repository's config file. */
  file: string;
  /** `changed`: it was trusted, with other settings than it has now. */
  state: 'trusted' | 'untrusted' | 'changed';
  /** What trust covers, one `name: value` each, safe to print. Empty when there is nothing to trust. */
  settings: string[];
}

export function repoConfigPath(repoRoot: string): string {
  return join(repoRoot, '.belay', 'config.json');
}

/** What `belay trust` shows. */
export async function describeTrust(home: Home, repoRoot: string): Promise<Trust> {
  return trustOf(home, repoRoot, entriesOf(await readConfig(repoConfigPath(repoRoot))));
}

/** Trusts the settings that a person was `shown`, so that an edit made meanwhile is not trusted unseen. */
export async function trustRepo(home: Home, repoRoot: string, shown?: Trust): Promise<void> {
  const { settings } = shown ?? (await describeTrust(home, repoRoot));
  const path = await recordPath(home, repoRoot);
  await makePrivateFolder(dirname(path));
  await writeDurably(path, record(settings));
}

export async function trustOf(home: Home, repoRoot: string, entries: Entry[]): Promise<Trust> {
  const settings = entries
    .filter(mayNeedTrust)
    .map((entry) => printable(`${nameOf(entry)}: ${JSON.stringify(entry.value)}`))
    .sort();
  const recorded = await ifExists(readFile(await recordPath(home, repoRoot), 'utf8'));
  const state = recorded === undefined ? 'untrusted' : recorded === record(settings) ? 'trusted' : 'changed';
  return { file: repoConfigPath(repoRoot), state, settings };
}

function record(settings: string[]): string {
  return JSON.stringify({ version: 1, fingerprint: sha256(JSON.stringify(settings)) });
}

async function recordPath(home: Home, repoRoot: string): Promise<string> {
  return join(home.root, 'trust', `${sha256(await realpath(repoRoot))}.json`);
}
