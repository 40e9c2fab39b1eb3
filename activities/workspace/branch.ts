import { BelayError, UsageError } from '../system/errors.ts';
import { deliverObjects, setMark } from './checkpoint-store.ts';
import { git, usersDatabase } from './git.ts';
import { branchName, sessionRef } from './names.ts';
import { checkpointMessage, independent, isAncestor, readCheckpoint, writeCommit } from './objects.ts';
import { keepAlive, readRef, setRef, swapRef } from './refs.ts';
import type { Repo } from './repo.ts';
import type { Workspace } from './workspace.ts';

export interface Published {
  /** The session's latest commit. Its own ref holds it even when the branch could not be moved there. */
  tip: string;
  /** Why the branch was left where it is, and how to get the work. */
  note?: string;
}

function refsOf(id: string): Record<'branch' | 'tip' | 'base' | 'published', string> {
  return {
    branch: `refs/heads/${branchName(id)}`,
    tip: sessionRef(id, 'tip'),
    /** The base that the tip builds on. */
    base: sessionRef(id, 'base'),
    /** Where Belay last put the branch. */
    published: sessionRef(id, 'published'),
  };
}

export async function checkBranchIsFree(repo: Repo, id: string): Promise<void> {
  if (await readRef(repo, refsOf(id).branch)) {
    throw new UsageError(
      `The branch ${branchName(id)} already exists. Rename or delete it, or use another id.`,
    );
  }
}

export async function startBranch(repo: Repo, id: string, base: string): Promise<void> {
  const refs = refsOf(id);
  const [branch, earlier] = await Promise.all([readRef(repo, refs.branch), readRef(repo, refs.tip)]);
  if (branch) return;
  if (earlier && earlier !== base) await keepAlive(repo, id, earlier);
  await deliverObjects(repo, id, base);
  await Promise.all([refs.tip, refs.base, refs.published].map((ref) => setRef(repo, ref, base)));
  await swapRef(repo, refs.branch, undefined, base);
}

export async function readTip(repo: Repo, id: string): Promise<string> {
  const tip = await readRef(repo, refsOf(id).tip);
  if (!tip) throw new BelayError(`${repo.root} has no work from ${id}: ${refsOf(id).tip} does not exist.`);
  return tip;
}

/** Puts a finished task on the tip, or on `heads`, as one commit, unless those files are there already. */
export async function commitResult(
  ws: Workspace,
  checkpoint: string,
  message: string,
  heads?: string[],
): Promise<Published & { checkpoint: string }> {
  const { repo, id } = ws;
  const { tree, base } = await readCheckpoint(repo, checkpoint);
  const tip = (await readRef(repo, refsOf(id).tip)) ?? base;
  const parents = await (heads ? independent(repo, [...heads, base]) : resultParents(ws, tip, base));
  const [parent = tip] = parents;
  const unchanged = parents.length === 1 && (await readCheckpoint(repo, parent)).tree === tree;
  const next = unchanged
    ? parent
    : await writeCommit(repo, { tree, parents, message, author: repo.identity });
  if (parent !== tip) await keepAlive(repo, id, tip);
  const published = await moveTip(repo, id, tip, next);
  await setRef(repo, refsOf(id).base, base);
  return { ...published, checkpoint: checkpoint === base ? base : await shareCheckpoint(ws, checkpoint) };
}

/** Gives the user's repository a checkpoint with the same files and none of the steps, so that their git can read it. */
async function shareCheckpoint(ws: Workspace, checkpoint: string): Promise<string> {
  const { repo, id } = ws;
  if (!repo.checkpoints) return checkpoint;
  const { tree, base, date } = await readCheckpoint(repo, checkpoint);
  const twin = await writeCommit(repo, {
    tree,
    parents: [base],
    message: checkpointMessage('The result', base),
    date,
  });
  await deliverObjects(repo, id, twin);
  await keepAlive(repo, id, twin);
  await setMark(ws, 'checkpoint', twin);
  return twin;
}

async function resultParents({ repo, id }: Workspace, tip: string, base: string): Promise<string[]> {
  const tipsBase = (await readRef(repo, refsOf(id).base)) ?? base;
  if (tipsBase === base) return [tip];
  // After a rewind to before a sync, a commit on the tip would revert all that the sync brought.
  if (await isAncestor(repo, base, tipsBase)) return [base];
  if (await isAncestor(repo, base, tip)) return [tip];
  return (await isAncestor(repo, tip, base)) ? [base] : [tip, base];
}

/**
 * Moves the session's tip ref by compare-and-swap. The branch follows, unless it is checked out, has been reset, or has
 * commits of someone else that `to` lacks.
 */
export async function moveTip(repo: Repo, id: string, from: string, to: string): Promise<Published> {
  const refs = refsOf(id);
  await deliverObjects(repo, id, to);
  // A repository that has been cloned afresh has no tip.
  if (!(await swapRef(repo, refs.tip, from, to)) && !(await swapRef(repo, refs.tip, undefined, to))) {
    throw new BelayError(
      `${refs.tip} is no longer at ${from}, so it was left alone. Something else moved it.`,
    );
  }
  const obstacle = await moveBranch(repo, id, to);
  if (!obstacle) return { tip: to };
  return {
    tip: to,
    note: `${branchName(id)} ${obstacle.why}, so it was not moved. The work is at ${refs.tip}; ${obstacle.cure}.`,
  };
}

/** Returns what kept the branch from moving, if anything did. */
async function moveBranch(
  repo: Repo,
  id: string,
  to: string,
): Promise<{ why: string; cure: string } | undefined> {
  const refs = refsOf(id);
  const [at, published, worktree] = await Promise.all([
    readRef(repo, refs.branch),
    readRef(repo, refs.published),
    git(usersDatabase(repo), ['for-each-ref', '--format=%(worktreepath)', refs.branch]),
  ]);
  if (at !== to) {
    const [why, cure] = ['has been changed by someone else', 'belay merge takes it from there'];
    if (worktree) return { why: `is checked out in ${worktree}`, cure };
    if (at && at !== published) {
      if (published && (await isAncestor(repo, at, published))) return { why, cure };
      if (!(await isAncestor(repo, at, to))) return { why, cure: 'belay sync joins the two' };
    }
    if (!(await swapRef(repo, refs.branch, at, to))) return { why, cure };
  }
  await swapRef(repo, refs.published, published, to);
  return undefined;
}
