import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { keepBorrowedObjects } from './checkpoint-store.ts';
import { isRealFolder } from './folders.ts';
import {
  database,
  git,
  lookUp,
  onDisk,
  rawFields,
  rawInput,
  shown,
  splitRaw,
  tryGit,
  withEnv,
} from './git.ts';
import { localFiles } from './leftovers.ts';
import { checkpointMessage, readCheckpoint, writeCommit } from './objects.ts';
import { keepAlive } from './refs.ts';
import { classifyFile, sortFiles, storeFiles, withoutUntouched } from './store-files.ts';
import {
  agentIndexStamp,
  gitlinks,
  openIndex,
  scratchIndex,
  submoduleTracker,
  writeTree,
  type Tracker,
} from './tracker.ts';

/** One pass over a workspace, shared by its submodules. */
export interface Staging {
  notes: string[];
  /** Why each of these paths could not be stored. */
  leftOut: Map<string, string>;
  /** The stamp of each of the agent's indexes when it was last read, by prefix. */
  stamps: Record<string, string>;
  /** Called before a private index takes a change. */
  onChange?: () => Promise<void>;
  /** Whether each submodule's private index is known to match its link. */
  linked?: boolean;
}

export function newStaging(): Staging {
  return { notes: [], leftOut: new Map(), stamps: {} };
}

interface Changes {
  written: string[];
  deleted: string[];
  added: string[];
}

/**
 * Brings the private index up to date with the files, and returns whether there was anything to do.
 * `git add -A` would fail on a nested repository or run its config, and miss force-added files.
 */
export async function stage(tracker: Tracker, staging: Staging): Promise<boolean> {
  let changed = await stageSubmodules(tracker, staging);
  let forced = await forceAdded(tracker, staging);
  const isLocal = await localFiles(tracker.ws);
  const entered = new Set<string>();
  for (;;) {
    const { written, deleted, added } = await findChanges(tracker);
    const fresh = added.filter((path) => !isLocal(tracker.prefix + shown(path)));
    const nested = fresh.filter((path) => path.endsWith('/') && !entered.has(path));
    const files = [...fresh.filter((path) => !path.endsWith('/')), ...forced];
    const isNew = new Set(added);
    const leaveOut = (path: string, reason: string): void =>
      void staging.leftOut.set(tracker.prefix + shown(path), reason);
    const edited = await withoutUntouched(tracker, written);
    const { store, drop } = await sortFiles(tracker, [...new Set([...edited, ...files])], leaveOut);
    const gone = [...deleted, ...drop.filter((path) => !isNew.has(path))];
    if (store.length + gone.length + nested.length === 0) return changed;

    changed = true;
    await staging.onChange?.();
    if (gone.length > 0)
      await git(tracker.context, ['update-index', '--force-remove', '-z', '--stdin'], rawInput(gone));
    await storeFiles(tracker, store, leaveOut);
    if (nested.length === 0) return true;
    await enterNestedRepos(tracker, nested);
    for (const path of nested) entered.add(path);
    forced = [];
  }
}

async function findChanges({ context }: Tracker): Promise<Changes> {
  // One process finds every kind of change and refreshes the index. Its first column compares the index
  // with the user's HEAD, which is of no interest here.
  const args = ['status', '--porcelain', '-z', '--no-renames', '-uall', '--ignore-submodules=all'];
  const changes: Changes = { written: [], deleted: [], added: [] };
  for (const line of await rawFields(context, args)) {
    const [state, path] = [line[1], line.slice(3)];
    if (state === '?') changes.added.push(path);
    else if (state === 'D') changes.deleted.push(path);
    else if (state !== ' ') changes.written.push(path);
  }
  return changes;
}

/**
 * Git looks inside a nested repository once the index has an entry under it. The entry made here names no
 * real file, so the next pass drops it.
 */
async function enterNestedRepos({ context }: Tracker, folders: string[]): Promise<void> {
  const empty = await git(context, ['hash-object', '-w', '--stdin'], '');
  const entries = folders.map((folder) => `100644 ${empty}\t${folder}.belay-placeholder`);
  await git(context, ['update-index', '-z', '--index-info'], rawInput(entries));
}

/** Ignored files in the agent's index. That index is read as data, with the user's config. */
async function forceAdded(tracker: Tracker, { stamps, notes }: Staging): Promise<string[]> {
  const stamp = await agentIndexStamp(tracker);
  if (tracker.ws.inPlace || !stamp || stamp === stamps[tracker.prefix]) return [];
  stamps[tracker.prefix] = stamp;
  const context = withEnv(tracker.context, { GIT_INDEX_FILE: join(tracker.root, '.git/index') });
  const args = ['ls-files', '-z', '--cached', '--ignored', '--exclude-standard'];
  const { ok, stdout, stderr } = await tryGit(context, args);
  if (!ok) notes.push(`Force-added files may be missing from the checkpoint: ${stderr}`);
  const paths = [];
  for (const path of splitRaw(stdout)) {
    const folder = join(shown(path), '..');
    const inside = !path.split('/').includes('..') && (await isRealFolder(tracker.root, folder));
    if (inside && classifyFile(onDisk(tracker.root, path)) !== 'gone') paths.push(path);
  }
  return paths;
}

async function stageSubmodules(parent: Tracker, staging: Staging): Promise<boolean> {
  const links = await gitlinks(parent);
  let changed = false;
  for (const submodule of parent.submodules) {
    const { path, gitDir } = submodule;
    const link = links.get(path);
    if (!link) continue;
    if (!(await isRealFolder(parent.root, path))) {
      await staging.onChange?.();
      await git(parent.context, ['update-index', '--force-remove', '--', path]);
      changed = true;
    } else if (gitDir && (await lookUp(database({ ...parent.ws.repo, gitDir }), `${link}^{commit}`))) {
      const inner = submoduleTracker(parent, submodule, gitDir);
      await openIndex(inner, link);
      if (!(await stage(inner, staging)) && staging.linked) continue;
      await relink(parent, inner, path, link, staging);
      changed = true;
    } else if ((await readdir(join(parent.root, path))).length > 0) {
      staging.notes.push(`Not in the checkpoint: ${parent.prefix}${path}, a submodule that is not fetched.`);
    }
  }
  return changed;
}

/** Points the parent at a commit that holds the submodule's files. */
async function relink(
  parent: Tracker,
  inner: Tracker,
  path: string,
  link: string,
  staging: Staging,
): Promise<void> {
  const tree = await writeTree(inner);
  const linked = await readCheckpoint(inner, link);
  if (tree === linked.tree) return;

  // This reads the submodule's HEAD and runs nothing of its own. The agent may have checked out a release.
  const context = await scratchIndex(parent, await writeTree(parent));
  await git(context, ['update-index', '--', path]);
  const head = (await gitlinks({ ...parent, context })).get(path) ?? link;
  const known = head !== link && (await lookUp(database(inner), `${head}^{commit}`));
  const base = known || linked.base;
  const pinned = await readCheckpoint(inner, base);
  let commit = base;
  if (tree !== pinned.tree) {
    // With a fixed date the same files give the same commit, so the parent sees no change where there is none.
    const message = checkpointMessage(`Changes from ${parent.ws.id}`, base);
    commit = await writeCommit(inner, { tree, parents: [base], message, date: pinned.date });
    if (inner.checkpoints) await keepBorrowedObjects(inner, commit, base);
    else await keepAlive(inner, parent.ws.id, commit);
    staging.notes.push(
      `The edits in the submodule ${parent.prefix}${path} are a commit that only your copy of it has. ` +
        'Push that commit before you share the branch.',
    );
  }
  await git(parent.context, ['update-index', '--cacheinfo', '160000', commit, path]);
}
