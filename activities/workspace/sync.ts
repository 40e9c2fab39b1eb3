import type { Conflicts } from '../../workflows/protocol/conflicts.ts';
import { UsageError } from '../system/errors.ts';
import { mergeForAgent } from './conflicts.ts';
import { database, gitFailure, lookUp, shown, splitRaw, tryGit, usersDatabase } from './git.ts';
import { holdsOwnWork } from './intake.ts';
import { checkpointMessage, isAncestor, mergeCommits, readCheckpoint, writeCommit } from './objects.ts';
import { keepAlive } from './refs.ts';
import type { Repo } from './repo.ts';
import { restore } from './restore.ts';
import type { Workspace } from './workspace.ts';

export interface Synced extends Conflicts {
  /** The new checkpoint, or the original one if there was nothing to merge. */
  checkpoint: string;
  base: string;
}

/** Merges `ref` into the files of `checkpoint`, leaving markers where they conflict. */
export async function syncWorkspace(ws: Workspace, checkpoint: string, ref?: string): Promise<Synced> {
  const { repo } = ws;
  if (ws.inPlace)
    throw new UsageError('This session works in your checkout, so merge there with git itself.');
  const base = await resolveBase(repo, ref);
  const earlier = (await readCheckpoint(repo, checkpoint)).base;
  if ((await isAncestor(repo, base, checkpoint)) || (await holdsOwnWork(ws, earlier, base))) {
    return { checkpoint, base: earlier, conflicts: [] };
  }
  await keepAlive(repo, ws.id, base);
  const merged = await mergeInto(repo, checkpoint, base, `Merge ${ref ?? repo.branch}`);
  await restore(ws, merged.checkpoint);
  return merged;
}

/** A checkpoint that builds on `base`, with markers where that conflicts. It touches no files. */
export async function mergeInto(
  repo: Repo,
  checkpoint: string,
  base: string,
  label: string,
): Promise<Synced> {
  const { tree, ...conflicts } = await mergeForAgent(repo, checkpoint, base);
  const message = checkpointMessage(label, base);
  return {
    checkpoint: await writeCommit(repo, { tree, parents: [checkpoint, base], message }),
    base,
    ...conflicts,
  };
}

export async function resolveBase(repo: Repo, ref: string | undefined): Promise<string> {
  const name = ref ?? (repo.branch && `refs/heads/${repo.branch}`);
  if (!name) throw new UsageError('The session started on a detached HEAD. Name the branch to sync with.');
  const commit = await lookUp(usersDatabase(repo), `${name}^{commit}`);
  if (!commit) throw new UsageError(`${repo.root} has no ${name}. Name a branch or a commit that it has.`);
  return commit;
}

/** Those of `paths` that still have conflict markers in the checkpoint. */
export async function unresolvedConflicts(
  repo: Repo,
  checkpoint: string,
  paths: string[],
): Promise<string[]> {
  if (paths.length === 0) return [];
  const flags = ['-l', '-z', '-I', '-E', '--no-color', '-e', '^(<{7}|>{7}) '];
  const args = ['grep', ...flags, checkpoint, '--', ...paths.map((path) => `:(literal)${path}`)];
  const { ok, status, stdout, stderr } = await tryGit(database(repo), args);
  if (!ok && status !== 1) throw gitFailure(database(repo), args, stderr);
  return splitRaw(stdout).map((match) => shown(match).slice(checkpoint.length + 1));
}

export type Applied = { kind: 'applied'; commit: string } | { kind: 'conflict'; paths: string[] };

/** The work from `base` to `checkpoint` as one commit on `tip`, or `tip` if it adds nothing. Moves no ref. */
export async function applyOnto(
  repo: Repo,
  tip: string,
  work: { base: string; checkpoint: string },
  message: string,
): Promise<Applied> {
  // Before 2.40 git cannot be told the merge base, so each side becomes a commit whose only parent is that base.
  const onBase = (commit: string): Promise<string> =>
    writeCommit(repo, { tree: `${commit}^{tree}`, parents: [work.base], message: commit });
  const [ours, theirs] = await Promise.all([onBase(tip), onBase(work.checkpoint)]);
  const { tree, conflicts, clean } = await mergeCommits(database(repo), ours, theirs);
  if (!clean) return { kind: 'conflict', paths: conflicts };
  if (tree === (await readCheckpoint(repo, tip)).tree) return { kind: 'applied', commit: tip };
  const commit = await writeCommit(repo, { tree, parents: [tip], message, author: repo.identity });
  return { kind: 'applied', commit };
}
