// A sparse checkout's workspace is sparse too. Git reads the patterns from a worktree's own git folder, so it gets one.
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { database, git, shown } from './git.ts';
import { treeChanges } from './objects.ts';
import { bookkeeping, type Workspace } from './workspace.ts';

export function sparseGitDir(ws: Workspace): string {
  return bookkeeping(ws, 'git');
}

export function patternsFile(ws: Workspace): string {
  return join(sparseGitDir(ws), 'info/sparse-checkout');
}

export async function prepareSparse(ws: Workspace): Promise<void> {
  const { sparse, gitDir, head } = ws.repo;
  if (sparse === undefined) return;
  await mkdir(dirname(patternsFile(ws)), { recursive: true });
  await writeFile(join(sparseGitDir(ws), 'HEAD'), `${head ?? 'ref: refs/heads/main'}\n`);
  await writeFile(join(sparseGitDir(ws), 'commondir'), `${gitDir}\n`);
  await writeFile(patternsFile(ws), sparse);
}

/** Adds the files that `target` changes to the user's patterns, so that no part of the work is hidden from the checks. */
export async function widenSparse(ws: Workspace, target: string): Promise<void> {
  const { repo } = ws;
  if (repo.sparse === undefined || !repo.head) return;
  const range = [`${target}^{tree}`, `^${repo.head}^{tree}`];
  const listed = await git(database(repo), ['rev-list', '--objects', '--quiet', '--missing=print', ...range]);
  const unfetched = new Set(listed.split('\n'));
  const patterns = (await treeChanges(repo, repo.head, target))
    .filter(({ status, object }) => status !== 'D' && !unfetched.has(`?${object}`))
    .map(
      ({ rawPath }) =>
        `/${shown(rawPath)
          .replace(/[\\*?[ ]/g, '\\$&')
          .replaceAll('\n', '?')}\n`,
    );
  await writeFile(patternsFile(ws), `${repo.sparse.trimEnd()}\n${patterns.join('')}`);
}
