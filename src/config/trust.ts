import { readFile, realpath, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { ifExists } from '../../activities/system/errors.ts';
import { makePrivateFolder, writeDurably } from '../../activities/system/files.ts';
import { sha256 } from '../../activities/system/hash.ts';
import type { Home } from '../../activities/system/home.ts';
import { printable } from './explain.ts';
import { readConfig } from './file.ts';
import { type Entry, entriesOf, nameOf } from './layers.ts';
import { mcpFilePath, readMcpFile } from './mcp-file.ts';
import { mayNeedTrust } from './restrictions.ts';

export interface Trust {
  /** Those of the repository's config file and its `.mcp.json` that have anything to trust. */
  files: string[];
  /** `changed`: it was trusted, with other settings than it has now. */
  state: 'trusted' | 'untrusted' | 'changed';
  /** What trust covers, one `name: value` each, safe to print. Empty when there is nothing to trust. */
  settings: string[];
  notes: RepoEntries['notes'];
}

/** What a repository's two files say. The config file's servers beat those of `.mcp.json`. */
export interface RepoEntries {
  config: Entry[];
  servers: Entry[];
  /** What was left out, and why. */
  notes: string[];
}

function repoConfigPath(repoRoot: string): string {
  return join(repoRoot, '.belay', 'config.json');
}

export async function readRepo(home: Home, repoRoot: string): Promise<RepoEntries> {
  const path = repoConfigPath(repoRoot);
  const config = (await isSameFile(path, home.config)) ? [] : entriesOf(await readConfig(path));
  const { entries: servers, notes } = await readMcpFile(repoRoot);
  // Trusted or not, a repository cannot say where the user's token goes.
  const allowed = config.filter(({ key }) => key !== 'forges');
  const refusal =
    allowed.length < config.length
      ? [`Belay ignores "forges" in ${path}. Only ${home.config} can set it.`]
      : [];
  return { config: allowed, servers, notes: [...notes, ...refusal] };
}

/** What `belay trust` shows. */
export async function describeTrust(home: Home, repoRoot: string): Promise<Trust> {
  return trustOf(home, repoRoot, await readRepo(home, repoRoot));
}

/** Trusts the settings that a person was `shown`, so that an edit made meanwhile is not trusted unseen. */
export async function trustRepo(home: Home, repoRoot: string, shown?: Trust): Promise<void> {
  const { settings } = shown ?? (await describeTrust(home, repoRoot));
  const path = await recordPath(home, repoRoot);
  await makePrivateFolder(dirname(path));
  await writeDurably(path, record(settings));
}

/** Sessions that have started keep their settings. It reads neither file, so it works when they are broken. */
export async function revokeTrust(home: Home, repoRoot: string): Promise<void> {
  await rm(await recordPath(home, repoRoot), { force: true });
}

export async function trustOf(
  home: Home,
  repoRoot: string,
  { config, servers, notes }: RepoEntries,
): Promise<Trust> {
  const settings = [...servers, ...config]
    .filter(mayNeedTrust)
    .map((entry) => printable(`${nameOf(entry)}: ${JSON.stringify(entry.value)}`))
    .sort();
  const recorded = await ifExists(readFile(await recordPath(home, repoRoot), 'utf8'));
  const state = recorded === undefined ? 'untrusted' : recorded === record(settings) ? 'trusted' : 'changed';
  const files = [
    ...(config.some(mayNeedTrust) ? [repoConfigPath(repoRoot)] : []),
    ...(servers.length > 0 ? [mcpFilePath(repoRoot)] : []),
  ];
  return { files, state, settings, notes };
}

/** True for a repository at the top of the user's home folder, whose `.belay` is Belay's home. */
async function isSameFile(a: string, b: string): Promise<boolean> {
  const [first, second] = await Promise.all([ifExists(realpath(a)), ifExists(realpath(b))]);
  return first !== undefined && first === second;
}

function record(settings: string[]): string {
  return JSON.stringify({ version: 1, fingerprint: sha256(JSON.stringify(settings)) });
}

async function recordPath(home: Home, repoRoot: string): Promise<string> {
  return join(home.root, 'trust', `${sha256(await realpath(repoRoot))}.json`);
}
