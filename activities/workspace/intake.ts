// Commits that others have put on a session's branch. They join the work, and what it builds on stays the base.
import type { Files } from '../../workflows/protocol/activities.ts';
import type { Conflicts } from '../../workflows/protocol/conflicts.ts';
import type { Incoming } from '../../workflows/protocol/pulls.ts';
import { mergeForAgent } from './conflicts.ts';
import { database, lookUp, tryGit, usersDatabase } from './git.ts';
import { branchName, sessionRef } from './names.ts';
import { checkpointMessage, independent, isAncestor, mergeCommits, writeCommit } from './objects.ts';
import { keepAlive, readRef } from './refs.ts';
import type { Repo } from './repo.ts';
import type { Workspace } from './workspace.ts';

export interface TakenIn extends Files, Conflicts {
  /** What the next commit builds on. */
  parents: string[];
}

/** What the local branch, or a `ref` that was made from it, has beyond `heads`. */
export async function findIncoming(
  ws: Workspace,
  base: string,
  heads: string[],
  ref?: string,
): Promise<Incoming | undefined> {
  const { repo, id } = ws;
  const isNew = async (commit: string): Promise<boolean> => !(await isAmong(repo, commit, heads));
  const named = ref && (await lookUp(usersDatabase(repo), `${ref}^{commit}`));
  if (named && (await holdsOwnWork(ws, base, named)) && (await isNew(named))) return { commit: named };

  const refs = [`refs/heads/${branchName(id)}`, sessionRef(id, 'published')];
  const [commit, seen] = await Promise.all(refs.map((name) => readRef(repo, name)));
  return commit && commit !== seen && (await isNew(commit)) ? { commit, seen } : undefined;
}

export async function isAmong(repo: Repo, commit: string, heads: string[]): Promise<boolean> {
  return (await mergeBase(repo, commit, heads)) === commit;
}

/** Whether `commit` has commits of the session that the base branch lacks. As a base, it would hide them from the diff. */
export async function holdsOwnWork({ repo, id }: Workspace, base: string, commit: string): Promise<boolean> {
  const [tip, tipsBase = base] = await Promise.all(
    ['tip', 'base'].map((name) => readRef(repo, sessionRef(id, name))),
  );
  const shared = tip && (await mergeBase(repo, commit, [tip]));
  return !!shared && !(await isAmong(repo, shared, [base, tipsBase, ...(await baseBranches(repo, id))]));
}

/** Merges `incoming` into the files, which build on `heads`. It touches no files. */
export async function mergeIncoming(
  { repo, id }: Workspace,
  files: Files,
  heads: string[],
  { commit, isBase, isBaseMerged, ...incoming }: Incoming,
): Promise<TakenIn> {
  const seen = isBaseMerged ? files.base : incoming.seen;
  await keepAlive(repo, id, commit);
  const withFilesOf = (source: string, parents: string[]): Promise<string> =>
    writeCommit(repo, { tree: `${source}^{tree}`, parents, message: source });
  // Where they have rewritten or squashed what they had seen, git would merge from too early a commit.
  const isRewritten = seen !== undefined && !(await isAncestor(repo, seen, commit));
  const [ours, theirs] = await Promise.all([
    withFilesOf(files.checkpoint, isRewritten ? [seen] : await independent(repo, [...heads, files.base])),
    isRewritten ? withFilesOf(commit, [seen]) : commit,
  ]);
  const { tree, ...conflicts } = await mergeForAgent(repo, ours, theirs);

  const base = isBase ? commit : await baseWith(repo, id, files.base, commit);
  const isAllTheirs = !isBase && isRewritten && tree === (await lookUp(database(repo), `${commit}^{tree}`));
  return {
    base,
    checkpoint: await writeCommit(repo, {
      tree,
      parents: [files.checkpoint, commit],
      message: checkpointMessage(`Take in ${commit}`, base),
    }),
    parents: isAllTheirs ? [commit] : await independent(repo, [...heads, commit]),
    ...conflicts,
  };
}

/** The base with what others have committed, which is how protected paths have to stay. */
export async function withOthers(repo: Repo, base: string, takenIn?: string): Promise<string> {
  if (!takenIn) return base;
  const { tree } = await mergeCommits(database(repo), base, takenIn);
  return writeCommit(repo, { tree, parents: [base], message: checkpointMessage('With others', base) });
}

/** They may have merged the base branch, whose commits are no part of the change. */
async function baseWith(repo: Repo, id: string, base: string, commit: string): Promise<string> {
  const merged = await mergeBase(repo, commit, await baseBranches(repo, id));
  const isLater = merged && merged !== commit && (await isAncestor(repo, base, merged));
  return isLater ? merged : base;
}

/** Where the base branch is: here, at its upstream, and at the remote of the pull request. */
async function baseBranches(repo: Repo, id: string): Promise<string[]> {
  const local = repo.branch ? [`refs/heads/${repo.branch}`, `${repo.branch}@{upstream}`] : [];
  const found = [...local, sessionRef(id, 'remote/base')].map((name) =>
    // Git fails, rather than find nothing, for a branch with no upstream.
    lookUp(usersDatabase(repo), name).catch(() => undefined),
  );
  return (await Promise.all(found)).filter((commit) => commit !== undefined);
}

/** The latest commit that `commit` shares with any of `others`. */
async function mergeBase(repo: Repo, commit: string, others: string[]): Promise<string | undefined> {
  if (others.length === 0) return undefined;
  const { stdout } = await tryGit(database(repo), ['merge-base', commit, ...others]);
  return stdout.toString().trim() || undefined;
}
