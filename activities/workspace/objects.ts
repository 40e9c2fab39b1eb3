import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import {
  BELAY,
  database,
  git,
  gitFailure,
  rawFields,
  rawInput,
  shown,
  splitRaw,
  tryGit,
  withEnv,
  type Database,
  type GitContext,
  type Identity,
} from './git.ts';

export interface NewCommit {
  tree: string;
  parents: string[];
  message: string;
  author?: Identity;
  date?: string;
}

/** Makes a commit that no ref points to yet. No hook runs and nothing is signed, so nothing can prompt. */
export function writeCommit(repo: Database, commit: NewCommit): Promise<string> {
  const { tree, parents, message, author = BELAY, date } = commit;
  const context = withEnv(database(repo), {
    GIT_AUTHOR_NAME: author.name,
    GIT_AUTHOR_EMAIL: author.email,
    GIT_AUTHOR_DATE: date,
    GIT_COMMITTER_NAME: author.name,
    GIT_COMMITTER_EMAIL: author.email,
    GIT_COMMITTER_DATE: date,
  });
  const args = ['commit-tree', '--no-gpg-sign', ...parents.flatMap((parent) => ['-p', parent]), tree];
  return git(context, args, `${message.replaceAll('\0', '').trim()}\n`);
}

export interface CheckpointFacts {
  tree: string;
  /** The commit of real history that the work builds on. Any other commit is its own base. */
  base: string;
  date: string;
}

/** Each checkpoint names its base, so that a rewind, a fork or a move to another slot brings it along. */
export function checkpointMessage(label: string, base: string): string {
  return `${label}\n\nBelay-Base: ${base}`;
}

export async function readCheckpoint(repo: Database, checkpoint: string): Promise<CheckpointFacts> {
  const args = ['rev-list', '-1', '--no-commit-header', '--format=%H %T %cI %ce %B', '--end-of-options'];
  const text = await git(database(repo), [...args, checkpoint, '--']);
  const [commit = '', tree = '', date = '', committer] = text.split(' ', 4);
  const named = committer === BELAY.email ? /\nBelay-Base: (\w+)\s*$/.exec(text)?.[1] : undefined;
  return { tree, base: named ?? commit, date };
}

export async function isAncestor(repo: Database, ancestor: string, commit: string): Promise<boolean> {
  const args = ['merge-base', '--is-ancestor', ancestor, commit];
  const { ok, status, stderr } = await tryGit(database(repo), args);
  if (!ok && status !== 1) throw gitFailure(database(repo), args, stderr);
  return ok;
}

/** Those of `commits` that no other of them leads to, in their order. */
export async function independent(repo: Database, commits: string[]): Promise<string[]> {
  const kept = await git(database(repo), ['merge-base', '--independent', ...commits]);
  return [...new Set(commits)].filter((commit) => kept.includes(commit));
}

/** What a path becomes. The mode of a deleted path is all zeros. */
export interface TreeChange {
  rawPath: string;
  mode: string;
  object: string;
  /** The object that it was. */
  earlier: string;
  status: string;
}

export async function treeChanges(repo: Database, from: string, to: string): Promise<TreeChange[]> {
  const args = ['diff-tree', '-r', '-z', '--no-renames', '--ignore-submodules=none', '--end-of-options'];
  const fields = await rawFields(database(repo), [...args, from, to, '--']);
  const changes = [];
  for (let at = 0; at < fields.length; at += 2) {
    const [, mode = '', earlier = '', object = '', status = ''] = (fields[at] ?? '').split(' ');
    changes.push({ rawPath: fields[at + 1] ?? '', mode, object, earlier, status });
  }
  return changes;
}

/** The tree with these changes made. It needs no workspace. */
export async function withChanges(
  repo: Database,
  tree: string,
  changes: Pick<TreeChange, 'rawPath' | 'mode' | 'object'>[],
): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), 'belay-tree-'));
  const context = withEnv(database(repo), { GIT_INDEX_FILE: join(folder, 'index') });
  const lines = changes.map(({ mode, object, rawPath }) => `${mode} ${object}\t${rawPath}`);
  try {
    await git(context, ['read-tree', tree]);
    await git(context, ['update-index', '-z', '--index-info'], rawInput(lines));
    return await git(context, ['write-tree', '--missing-ok']);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** A path that a merge could not settle, with the version that each side has of it, if any. */
export interface Unmerged extends Partial<Record<(typeof STAGES)[number], { mode: string; object: string }>> {
  rawPath: string;
  /** By git's stable name for each kind of conflict that the path has, such as `modify/delete`: the paths in it. */
  reports: Partial<Record<string, string[]>>;
}

const STAGES = ['base', 'ours', 'theirs'] as const;

/** Merges two commits without touching any files. The tree has markers where both sides changed the same lines. */
export async function mergeCommits(
  context: GitContext,
  ours: string,
  theirs: string,
): Promise<{ tree: string; conflicts: string[]; unmerged: Unmerged[]; clean: boolean }> {
  const args = ['merge-tree', '--write-tree', '-z', '--allow-unrelated-histories', ours, theirs];
  const { ok, stdout, stderr } = await tryGit(context, args);
  const [tree, ...fields] = splitRaw(stdout);
  if (!tree) throw gitFailure(context, args, stderr);
  const unmerged = parseUnmerged(fields);
  return { tree, conflicts: unmerged.map(({ rawPath }) => shown(rawPath)), unmerged, clean: ok };
}

/** The staged entries, an empty field, and then messages: each a count, that many paths, a kind and a text. */
function parseUnmerged(fields: string[]): Unmerged[] {
  const byPath = new Map<string, Unmerged>();
  let at = 0;
  for (; fields[at]; at++) {
    const [, mode = '', object = '', stage, rawPath = ''] =
      /^(\d+) (\w+) (\d)\t(.*)$/s.exec(fields[at] ?? '') ?? [];
    const known = byPath.get(rawPath) ?? { rawPath, reports: {} };
    byPath.set(rawPath, { ...known, [STAGES[Number(stage) - 1] ?? 'base']: { mode, object } });
  }
  for (at++; at < fields.length; at += Number(fields[at]) + 3) {
    const paths = fields.slice(at + 1, at + 1 + Number(fields[at]));
    const kind = /^CONFLICT ?\((.*)\)$/.exec(fields[at + 1 + paths.length] ?? '')?.[1];
    for (const path of paths) {
      const conflict = byPath.get(path);
      if (conflict && kind) conflict.reports[kind] = paths.map(shown);
    }
  }
  return [...byPath.values()];
}
