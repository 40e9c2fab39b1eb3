// What Belay has learned about a workspace's dependencies, and about its repository's.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ifExists } from '../../system/errors.ts';
import { writeDurably } from '../../system/files.ts';
import { sha256 } from '../../system/hash.ts';
import type { Home } from '../../system/home.ts';
import type { Repo } from '../../workspace/repo.ts';
import { bookkeeping, type Workspace } from '../../workspace/workspace.ts';

export async function registriesOf(workspace: Workspace): Promise<string[]> {
  return (await readNote<string[]>(bookkeeping(workspace, 'registries'))) ?? [];
}

export async function addRegistries(workspace: Workspace, hosts: string[]): Promise<void> {
  const all = new Set([...(await registriesOf(workspace)), ...hosts]);
  await writeDurably(bookkeeping(workspace, 'registries'), JSON.stringify([...all]));
}

/** The folder that all workspaces of a repository share. No sandbox can reach it. */
export function sharedFolder(home: Home, { origin, gitDir }: Repo): string {
  return join(home.dependencies, sha256(origin ?? gitDir).slice(0, 16));
}

export async function readNote<T>(path: string): Promise<T | undefined> {
  const text = await ifExists(readFile(path, 'utf8'));
  return text === undefined ? undefined : (JSON.parse(text) as T);
}
