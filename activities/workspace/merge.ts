import { join } from 'node:path';
import { BelayError, UsageError } from '../system/errors.ts';
import { exists } from './folders.ts';
import { LONG_LIMIT_MS } from './git-process.ts';
import {
  git,
  lookUp,
  rawFields,
  shown,
  tryGit,
  usersDatabase,
  type Database,
  type GitContext,
} from './git.ts';
import { branchName, sessionRef, somePaths } from './names.ts';
import { isAncestor, mergeCommits, readCheckpoint } from './objects.ts';
import { locateRepo } from './repo.ts';

export type Merged =
  | { kind: 'merged'; commit: string }
  | { kind: 'up-to-date' }
  /** Nothing was changed. */
  | { kind: 'conflict'; paths: string[] };

type Trial = Exclude<Merged, { kind: 'merged' }> | { kind: 'clean' };

/** `source` is the commit that would be merged, and `into` the branch that is checked out. */
export type MergePreview = Trial & { source: string; into: string };

const UNFINISHED = ['MERGE_HEAD', 'CHERRY_PICK_HEAD', 'REVERT_HEAD', 'rebase-merge', 'rebase-apply'];

export interface MergeStyle {
  squash?: boolean;
  /** For the commit that the merge makes. A fast-forward would make none, so with a message there is no fast-forward. */
  message?: string;
}

/** Takes a session's result into the current branch, with the user's own config, hooks and signing. */
export async function mergeResult(
  dir: string,
  id: string,
  { squash = false, message }: MergeStyle = {},
): Promise<Merged> {
  if (message?.trim() === '') throw new UsageError('The message is empty. Give one, or leave it out.');
  const repo = await locateRepo(dir);
  const user = { cwd: repo.root, limitMs: LONG_LIMIT_MS };
  const source = await resultOf(repo, id);
  await checkNothingUnderWay(user);
  const head = await lookUp(user, 'HEAD');
  if (!head && message !== undefined)
    throw new UsageError('Your branch has no commit yet, so the merge makes none. Leave the message out.');
  if (head) {
    const trial = await tryInMemory(repo, head, source);
    if (trial.kind !== 'clean') return trial;
    await checkNothingStaged(user);
  }

  const squashing = squash && head !== undefined;
  const worded = message === undefined ? [] : ['--no-ff', `--message=${message}`];
  const how = squashing ? ['--squash', '--ff'] : ['--no-edit', '--no-squash', '--commit', ...worded];
  const flags = ['--no-autostash', '--no-overwrite-ignore', '--allow-unrelated-histories'];
  const merge = await tryGit(user, ['merge', ...how, ...flags, source]);
  const result = merge.ok && squashing ? await commitSquash(user, head, source, message) : merge;
  if (result.ok) return { kind: 'merged', commit: await git(user, ['rev-parse', 'HEAD']) };

  // Nothing was staged before, so this undoes the merge alone and keeps the user's uncommitted changes.
  if (merge.ok || (await lookUp(user, 'MERGE_HEAD'))) await git(user, ['reset', '--merge']);
  const said = `${result.stdout.toString()}${result.stderr}`.trim();
  const reason = said ? `Git said:\n${said}` : 'Git gave no reason, so look at your commit hooks.';
  throw new BelayError(`${branchName(id)} was not merged, and your checkout is as it was. ${reason}`);
}

/** What `mergeResult` would do now. It changes nothing. */
export async function previewMerge(dir: string, id: string): Promise<MergePreview> {
  const repo = await locateRepo(dir);
  const user = { cwd: repo.root };
  const [source, head, branch] = await Promise.all([
    resultOf(repo, id),
    lookUp(user, 'HEAD'),
    git(user, ['branch', '--show-current']),
  ]);
  const trial = head ? await tryInMemory(repo, head, source) : ({ kind: 'clean' } as const);
  return { ...trial, source: await git(user, ['rev-parse', source]), into: branch || 'the detached HEAD' };
}

/** So that a conflict never reaches the user's files. */
async function tryInMemory(repo: Database & { root: string }, head: string, source: string): Promise<Trial> {
  if (await isAncestor(repo, source, head)) return { kind: 'up-to-date' };
  const user = { cwd: repo.root, limitMs: LONG_LIMIT_MS };
  const { tree, conflicts, clean } = await mergeCommits(user, head, source);
  if (!clean) return { kind: 'conflict', paths: conflicts };
  return { kind: tree === (await readCheckpoint(repo, head)).tree ? 'up-to-date' : 'clean' };
}

/**
 * What to merge: the branch, with any commits that the user added, or the session's tip ref if the branch is
 * behind it.
 */
async function resultOf(repo: Database & { root: string }, id: string): Promise<string> {
  const [name, tipRef] = [branchName(id), sessionRef(id, 'tip')];
  const refs = [`refs/heads/${name}`, tipRef, sessionRef(id, 'published')];
  const [branch, tip, published] = await Promise.all(refs.map((ref) => lookUp(usersDatabase(repo), ref)));
  if (!tip) throw new UsageError(`${repo.root} has no work from ${id}. Run this where the session started.`);
  if (branch && (tip === published || (await isAncestor(repo, tip, branch)))) return name;
  if (!branch || branch === published || (await isAncestor(repo, branch, tip))) return tipRef;
  throw new UsageError(
    `${name} and the session's latest work each have commits that the other lacks. ` +
      `Run belay sync ${id} to join them, then try again.`,
  );
}

async function checkNothingUnderWay(user: GitContext): Promise<void> {
  const gitDir = await git(user, ['rev-parse', '--absolute-git-dir']);
  for (const name of UNFINISHED) {
    if (await exists(join(gitDir, name))) {
      throw new UsageError(
        `Git is in the middle of something in ${user.cwd} (see git status). Finish it first.`,
      );
    }
  }
}

async function checkNothingStaged(user: GitContext): Promise<void> {
  const staged = await rawFields(user, ['diff-index', '--cached', '--name-only', '-z', 'HEAD', '--']);
  if (staged.length > 0) {
    throw new UsageError(
      `You have staged ${somePaths(staged.map(shown))}. Commit or unstage that, then merge.`,
    );
  }
}

async function commitSquash(
  user: GitContext,
  head: string,
  source: string,
  message?: string,
): ReturnType<typeof tryGit> {
  const log = ['rev-list', '--reverse', '--no-commit-header', '--format=%B', `${head}..${source}`, '--'];
  return tryGit(user, ['commit', '--quiet', '--file=-'], message ?? (await git(user, log)));
}
