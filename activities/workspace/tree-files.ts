import type { TreeFile } from '../toolchains/projects.ts';
import { database, rawFields, shown, tryGit, withEnv } from './git.ts';
import type { Repo } from './repo.ts';

/** The regular files of a commit. */
export async function treeFiles(repo: Repo, commit: string): Promise<TreeFile[]> {
  const entries = await rawFields(database(repo), ['ls-tree', '-r', '-z', '--full-tree', commit]);
  return entries.flatMap((entry) => {
    const [, blob, path] = /^100\d+ blob (\w+)\t(.*)$/s.exec(entry) ?? [];
    return blob && path ? { blob, path: shown(path) } : [];
  });
}

/** Empty for a file that a partial clone lacks. */
export async function readTreeFile(repo: Repo, { blob }: TreeFile): Promise<string> {
  const offline = withEnv(database(repo), { GIT_NO_LAZY_FETCH: '1' });
  return new TextDecoder().decode((await tryGit(offline, ['cat-file', 'blob', blob])).stdout);
}
