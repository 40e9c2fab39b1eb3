// An undo is planned first, so that it can be checked and shown to a person, and then applied exactly as planned.

import { readFile, rm } from 'node:fs/promises';
import type { Files } from '../../workflows/protocol/activities.ts';
import { ifExists } from '../system/errors.ts';
import { writeDurably } from '../system/files.ts';
import { groupBy } from '../system/group-by.ts';
import { readAuthors } from './agent-edits.ts';
import { checkOut } from './checkout.ts';
import { currentTree } from './checkpoint.ts';
import { shown } from './git.ts';
import { treeChanges, type TreeChange } from './objects.ts';
import { applyOnto } from './sync.ts';
import { amendTree, trackerOf } from './tracker.ts';
import { bookkeeping, type Workspace } from './workspace.ts';

/** Two trees: the files as they were found, and as they are to be. */
export interface Undo {
  from: string;
  to: string;
}

export type UndoPlan =
  /** `kept` are the user's changes. `unsaved` are those of the undone changes that no checkpoint holds. */
  | ({ kind: 'ready'; kept: string[]; unsaved: string[] } & Undo)
  /** `conflict`: with what the base has gained since. `clash`: with the user's changes. */
  | { kind: 'conflict' | 'clash'; paths: string[] };

export type Undone =
  /** `unignored` are the files that only an undone rule had git ignore. */
  | { kind: 'undone'; unignored: string[] }
  /** These have changed since the plan was made, so nothing was done. */
  | { kind: 'stale'; paths: string[] };

/** Works out the way from the present files, whose last checkpoint is `last`, to the work of `target`. Changes no file. */
export async function planUndo(ws: Workspace, last: Files, target: Files): Promise<UndoPlan> {
  const { repo } = ws;
  // After a sync, the old files as they are would revert the commits that it brought.
  const wanted =
    target.base === last.base
      ? ({ kind: 'applied', commit: target.checkpoint } as const)
      : await applyOnto(repo, last.base, target, 'For an undo');
  if (wanted.kind === 'conflict') return wanted;

  const from = await currentTree(ws, last.checkpoint);
  const changes = await treeChanges(repo, from, wanted.commit);
  const authorOf = ws.inPlace ? await readAuthors(ws) : () => 'agent';
  const {
    agent: own = [],
    user: users = [],
    both: shared = [],
  } = Object.fromEntries(groupBy(changes, authorOf));
  if (shared.length > 0) return { kind: 'clash', paths: pathsOf(shared) };

  const to = await amendTree(trackerOf(ws), from, own);
  // A file that comes back replaces a folder of its name, with whatever the user has put there.
  const displaced = among(users, await treeChanges(repo, from, to));
  if (displaced.length > 0) return { kind: 'clash', paths: pathsOf(displaced) };
  const unsaved = among(own, await treeChanges(repo, last.checkpoint, from));
  return { kind: 'ready', from, to, kept: pathsOf(users), unsaved: pathsOf(unsaved) };
}

/** Changes the planned files and no others. The agent's git is left as it is. */
export async function applyUndo(ws: Workspace, { from, to }: Undo): Promise<Undone> {
  const tracker = trackerOf(ws);
  const [changes, now] = await Promise.all([treeChanges(ws.repo, from, to), currentTree(ws, from)]);
  const target = await amendTree(tracker, now, changes);

  // A runner that died in the middle may have left a file half written, which is no reason to stop there.
  const marker = bookkeeping(ws, 'undoing');
  if ((await ifExists(readFile(marker, 'utf8'))) !== from + to) {
    const stale = among(await treeChanges(ws.repo, from, now), await treeChanges(ws.repo, now, target));
    if (stale.length > 0) return { kind: 'stale', paths: pathsOf(stale) };
    await writeDurably(marker, from + to);
  }
  await checkOut(tracker, target, false);
  await rm(marker);
  const appeared = await treeChanges(ws.repo, target, await currentTree(ws, target));
  return { kind: 'undone', unignored: pathsOf(appeared.filter(({ status }) => status === 'A')) };
}

/** Those of `changes` whose files `others` change too. */
function among(changes: TreeChange[], others: TreeChange[]): TreeChange[] {
  const paths = new Set(others.map(({ rawPath }) => rawPath));
  return changes.filter(({ rawPath }) => paths.has(rawPath));
}

function pathsOf(changes: TreeChange[]): string[] {
  return changes.map(({ rawPath }) => shown(rawPath));
}
