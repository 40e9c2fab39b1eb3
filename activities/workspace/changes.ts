import { sha256 } from '../system/hash.ts';
import { database, git, lookUp, rawFields, shown, streamGit, type Database } from './git.ts';
import { readCheckpoint, treeChanges } from './objects.ts';
import type { Repo } from './repo.ts';

export interface ChangedFile {
  path: string;
  status: 'added' | 'deleted' | 'modified';
}

export interface DiffOptions {
  stat?: boolean;
  paths?: string[];
}

export interface Diffstat {
  files: number;
  insertions: number;
  deletions: number;
}

const DIFF_LIMIT = 200_000;

const LOCK_FILE =
  /[\t/](package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|bun\.lockb|go\.sum|requirements[^/]*\.txt|Package\.resolved|[^/]+\.lock(file|\.json)?)$/;

export async function changedFiles(repo: Database, from: string, to: string): Promise<ChangedFile[]> {
  return (await treeChanges(repo, from, to)).map(({ rawPath, status }) => ({
    path: shown(rawPath),
    status: status === 'A' ? 'added' : status === 'D' ? 'deleted' : 'modified',
  }));
}

/** The diff as git writes it, in pieces. Leaving the loop early stops git. */
export function streamDiff(
  repo: Database,
  from: string,
  to: string,
  { stat, paths = [] }: DiffOptions = {},
): AsyncGenerator<Buffer> {
  return streamGit(database(repo), [...diffArgs([stat ? '--stat' : '--patch'], from, to), ...paths]);
}

/** The diff, cut at the end of a line if it is longer than `limit` bytes. */
export async function diff(
  repo: Database,
  from: string,
  to: string,
  { limit = DIFF_LIMIT, ...options }: DiffOptions & { limit?: number } = {},
): Promise<{ text: string; clipped: boolean }> {
  const pieces = [];
  let size = 0;
  for await (const piece of streamDiff(repo, from, to, options)) {
    pieces.push(piece);
    size += piece.length;
    if (size > limit) break;
  }
  const bytes = Buffer.concat(pieces).subarray(0, limit);
  const clipped = size > limit;
  return { text: bytes.toString('utf8', 0, clipped ? bytes.lastIndexOf('\n') + 1 : size), clipped };
}

export async function diffstat(repo: Database, from: string, to: string): Promise<Diffstat> {
  const summary = await git(database(repo), diffArgs(['--shortstat'], from, to));
  const count = (noun: string): number => Number(new RegExp(`(\\d+) ${noun}`).exec(summary)?.[1] ?? 0);
  return { files: count('file'), insertions: count('insertion'), deletions: count('deletion') };
}

export function diffArgs(format: string[], from: string, to: string): string[] {
  const flags = ['-r', '--find-renames', '--no-ext-diff', '--no-textconv', '--ignore-submodules=none'];
  return ['diff-tree', ...format, ...flags, '--end-of-options', from, to, '--'];
}

/**
 * How many commits the base branch, or `ref`, has that `base` lacks. By default, how many it gained since the start.
 * The commits of the `result`, once that is merged, are no gain.
 */
export async function baseMoved(
  repo: Repo,
  base = repo.head,
  ref?: string,
  result?: string,
): Promise<number> {
  const name = ref ?? (repo.branch && `refs/heads/${repo.branch}`);
  const now = name && (await lookUp(database(repo), `${name}^{commit}`));
  if (!now) return 0;
  const known = [base, result].flatMap((commit) => (commit ? `^${commit}` : []));
  return Number(await git(database(repo), ['rev-list', '--count', '--ignore-missing', now, ...known]));
}

/** The commit that a checkpoint's work builds on. It moves with a sync, and back with a rewind. */
export async function baseOf(repo: Database, checkpoint: string): Promise<string> {
  return (await readCheckpoint(repo, checkpoint)).base;
}

/** Differs between two checkpoints when a package manager's lock file does. */
export async function lockFilesFingerprint(repo: Database, checkpoint: string): Promise<string> {
  const entries = await rawFields(database(repo), ['ls-tree', '-r', '-z', '--full-tree', checkpoint]);
  return sha256(entries.filter((entry) => LOCK_FILE.test(entry)).join('\0'));
}
