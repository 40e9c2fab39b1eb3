import { readFile, rename, rm, writeFile } from 'node:fs/promises';
import { ifExists } from '../system/errors.ts';
import { checkpointMessage, readCheckpoint, writeCommit } from './objects.ts';
import { keepAlive, readRef, swapRef } from './refs.ts';
import { stage, type Staging } from './stage.ts';
import { openIndex, trackerOf, writeTree } from './tracker.ts';
import { bookkeeping, workspaceRef, type Workspace } from './workspace.ts';

export interface Checkpointed {
  checkpoint: string;
  changed: boolean;
  /** What the checkpoint lacks, and why. */
  notes: string[];
}

/**
 * Says that the private index holds exactly this checkpoint, so that a step which changed nothing costs one
 * git process. It is deleted before the index changes, and without it everything is worked out afresh.
 */
interface Memo {
  version: 1;
  checkpoint: string;
  tree: string;
  base: string;
  stamps: Staging['stamps'];
}

/** Records the files as a checkpoint after `previous`, or returns `previous` if they are the same. */
export async function takeCheckpoint(ws: Workspace, previous: string, label: string): Promise<Checkpointed> {
  const tracker = trackerOf(ws);
  const memo = await readMemo(ws, previous);
  const stamps = { ...memo?.stamps };
  const staging: Staging = { notes: [], stamps, linked: memo !== undefined, onChange: () => forgetMemo(ws) };
  await openIndex(tracker, previous);
  const staged = await stage(tracker, staging);

  const before = memo ?? (await readCheckpoint(ws.repo, previous));
  const tree = memo && !staged ? memo.tree : await writeTree(tracker);
  let checkpoint = previous;
  if (tree !== before.tree) {
    const message = checkpointMessage(label, before.base);
    checkpoint = await writeCommit(ws.repo, { tree, parents: [previous], message });
    const moved = await swapRef(ws.repo, workspaceRef(ws, 'checkpoint'), previous, checkpoint);
    if (!moved) await markCheckpoint(ws, checkpoint);
  }
  const next: Memo = { version: 1, checkpoint, tree, base: before.base, stamps };
  if (staged || JSON.stringify(next) !== JSON.stringify(memo)) await writeMemo(ws, next);
  return { checkpoint, changed: checkpoint !== previous, notes: [...new Set(staging.notes)] };
}

/** The files as a tree, making no checkpoint. */
export async function currentTree(ws: Workspace, fallback: string): Promise<string> {
  const tracker = trackerOf(ws);
  await forgetMemo(ws);
  await openIndex(tracker, fallback);
  await stage(tracker, { notes: [], stamps: {} });
  return writeTree(tracker);
}

/**
 * Makes `checkpoint` the workspace's latest. The previous one gets a ref, so that git's garbage collection keeps
 * it.
 */
export async function markCheckpoint(ws: Workspace, checkpoint: string): Promise<void> {
  const ref = workspaceRef(ws, 'checkpoint');
  const last = await readRef(ws.repo, ref);
  if (last === checkpoint) return;
  if (last) await keepAlive(ws.repo, ws.id, last);
  await swapRef(ws.repo, ref, last, checkpoint);
}

async function readMemo(ws: Workspace, checkpoint: string): Promise<Memo | undefined> {
  const text = await ifExists(readFile(bookkeeping(ws, 'memo.json'), 'utf8'));
  // The memo is written without fsync, so a power cut may leave it empty.
  const memo = text?.endsWith('}') ? (JSON.parse(text) as Memo) : undefined;
  return memo?.version === 1 && memo.checkpoint === checkpoint ? memo : undefined;
}

async function writeMemo(ws: Workspace, memo: Memo): Promise<void> {
  const path = bookkeeping(ws, 'memo.json');
  await writeFile(`${path}.draft`, JSON.stringify(memo));
  await rename(`${path}.draft`, path);
}

function forgetMemo(ws: Workspace): Promise<void> {
  return rm(bookkeeping(ws, 'memo.json'), { force: true });
}
