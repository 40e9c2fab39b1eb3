// To git, a change in a submodule is one changed path. Rules for paths need the files in it.
import { shown, type Database } from './git.ts';
import { treeChanges, type TreeChange } from './objects.ts';
import type { Submodule } from './repo.ts';

type Parent = Database & { submodules: Submodule[] };

interface FileChange {
  path: string;
  status: string;
}

/** The files that differ between two trees, also inside submodules. */
export async function nestedChanges(repo: Parent, from: string, to: string): Promise<FileChange[]> {
  const changes = await treeChanges(repo, from, to);
  return (await Promise.all(changes.map((change) => filesOfChange(repo, change)))).flat();
}

/** The changed path itself, unless it is a submodule with changed files. */
export async function filesOfChange(
  repo: Parent,
  { rawPath, status, earlier, object }: TreeChange,
): Promise<FileChange[]> {
  const path = shown(rawPath);
  const { gitDir, submodules = [] } = repo.submodules.find((one) => one.path === path) ?? {};
  if (!gitDir || status !== 'M') return [{ path, status }];
  const inner = await nestedChanges({ gitDir, submodules, checkpoints: repo.checkpoints }, earlier, object);
  return inner.length === 0
    ? [{ path, status }]
    : inner.map((file) => ({ ...file, path: `${path}/${file.path}` }));
}
