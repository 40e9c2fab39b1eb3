// Two commits side by side, and the part of a campaign's branch that one unit landed.
import { decodePath, listFileDiffs, type FileDiff } from './file-diffs.ts';
import { database, git, type Database } from './git.ts';
import { treeChanges } from './objects.ts';

export interface Comparison {
  /** The commits that are compared. Both are empty while there is nothing to compare. */
  from: string;
  to: string;
  files: FileDiff[];
  /** For a unit that landed more than once: the paths that others changed in between. Their lines are shown too. */
  shared?: string[];
}

interface Landing {
  parent: string;
  commit: string;
}

export const NOTHING: Comparison = { from: '', to: '', files: [] };

export async function compareCommits(repo: Database, from: string, to: string): Promise<Comparison> {
  return { from, to, files: await listFileDiffs(repo, from, to) };
}

/** The commits of a branch that have one of these trailers, oldest first. */
export async function findLandings(
  repo: Database,
  base: string,
  tip: string,
  trailers: string[],
): Promise<Landing[]> {
  const args = ['rev-list', '--first-parent', '--reverse', '--no-commit-header'];
  const format = '--format=%H %P%x00%(trailers:separator=%x00,unfold)';
  const log = await git(database(repo), [...args, format, `${base}..${tip}`, '--']);
  return log.split('\n').flatMap((line) => {
    const [commits = '', ...found] = line.split('\0');
    const [commit = '', parent = ''] = commits.split(' ');
    return found.some((trailer) => trailers.includes(trailer)) ? { commit, parent } : [];
  });
}

/** From before the first landing to after the last, in the files that any of them changed. */
export async function compareLandings(repo: Database, landings: Landing[]): Promise<Comparison> {
  const [from, to] = [landings.at(0)?.parent, landings.at(-1)?.commit];
  if (!from || !to) return NOTHING;
  const all = await listFileDiffs(repo, from, to);

  // What each path would hold, had nothing else landed in between.
  const blobs = new Map(all.map(({ before, path }) => [before?.path ?? path, before?.blob]));
  const [own, shared] = [new Set<string>(), new Set<string>()];
  for (const { parent, commit } of landings) {
    for (const { rawPath, earlier, object, status } of await treeChanges(repo, parent, commit)) {
      const path = decodePath(rawPath);
      if (blobs.get(path) !== (status === 'A' ? undefined : earlier)) shared.add(path);
      blobs.set(path, status === 'D' ? undefined : object);
      own.add(path);
    }
  }
  const files = all.filter(({ path, before }) => own.has(path) || (before && own.has(before.path)));
  const isShared = ({ path, after }: FileDiff): boolean =>
    shared.has(path) || blobs.get(path) !== after?.blob;
  return { from, to, files, shared: files.filter(isShared).map(({ path }) => path) };
}
