// A workspace in which no agent works. Before each use it is cut down to a commit's files and the dependencies, which
// is far quicker than making it anew.

import { existsSync } from 'node:fs';
import { readdir, readFile, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { ifExists } from '../system/errors.ts';
import { writeDurably } from '../system/files.ts';
import { changedFiles } from './changes.ts';
import { checkOut } from './checkout.ts';
import { readMark, setMark } from './checkpoint-store.ts';
import { forgetMemo } from './checkpoint.ts';
import { ensureWorkspace } from './create.ts';
import { installedDependencies } from './dependencies.ts';
import { exists, isRealFolder, isWithin, removeFolder } from './folders.ts';
import { rawFields } from './git.ts';
import { localPaths, SETUP_RECORDS } from './leftovers.ts';
import { adoptLocalFiles } from './local-files.ts';
import { trackerOf } from './tracker.ts';
import { isCache, uncommittedPaths, writtenSince } from './uncommitted.ts';
import { bookkeeping, type Workspace } from './workspace.ts';

/** What a setup leaves that no test needs, and that is no reason to run it again. */
const NEEDLESS = /(^|\/)(__pycache__|\.husky\/_|\.DS_Store)$/;

/** How the copy was when its setup had last passed. */
interface Seal {
  /** Stands for the manifests and lock files. */
  inputs: string;
  /** Dependencies, and what `workspace.copy` names. */
  kept: string[];
  /** The setup also makes other files, which may follow from the code. */
  generates: boolean;
}

export function cleanCopyOf(ws: Workspace): Workspace {
  const folder = join(ws.folder, 'clean');
  return { ...ws, name: `${ws.name}-clean`, folder, root: join(folder, 'files'), owner: ws.folder };
}

/** Leaves the commit's files, and the dependencies if they still hold. Returns whether setup has to run once more. */
export async function resetCopy(
  ws: Workspace,
  commit: string,
  { copy, inputs }: { copy: string[]; inputs: string },
): Promise<{ regenerate: boolean }> {
  if (!(await exists(bookkeeping(ws, 'ready'))) || !(await exists(ws.root))) {
    await ensureWorkspace(ws, commit, { copy });
    return { regenerate: false };
  }
  const tracker = trackerOf(ws);
  const seal = await breakSeal(ws, commit, inputs);
  await forgetMemo(ws);
  for (const path of await uncommittedPaths(tracker)) await removeExcept(ws.root, path, seal?.kept ?? []);
  await checkOut(tracker, commit, true);
  await setMark(ws, 'checkpoint', commit);
  if (seal) return { regenerate: seal.generates };
  for (const record of SETUP_RECORDS) await rm(bookkeeping(ws, record), { force: true });
  await adoptLocalFiles(ws, copy);
  return { regenerate: false };
}

/** Records what the setup has left, so that the next reset can tell it from what a test run leaves. */
export async function sealCopy(ws: Workspace, inputs: string): Promise<void> {
  const tracker = trackerOf(ws);
  const uncommitted = await uncommittedPaths(tracker);
  const kept = [
    ...new Set([...(await localPaths(ws)), ...(await installedDependencies(ws.root, uncommitted))]),
  ];
  const isKept = (path: string): boolean => kept.some((other) => isWithin(path, other));
  const made = uncommitted.filter(
    (path) => !isKept(path) && !NEEDLESS.test(path) && !isCargoBuild(ws.root, path),
  );
  const edited = await rawFields(tracker.context, ['ls-files', '-z', '--modified']);
  const seal: Seal = { inputs, kept, generates: made.length + edited.length > 0 };
  await writeDurably(bookkeeping(ws, 'seal'), JSON.stringify(seal));
}

/** The seal, unless other dependencies are wanted now, or a test run or the commit has files among them. */
async function breakSeal(ws: Workspace, commit: string, inputs: string): Promise<Seal | undefined> {
  const file = bookkeeping(ws, 'seal');
  const text = await ifExists(readFile(file, 'utf8'));
  const seal = text === undefined ? undefined : (JSON.parse(text) as Seal);
  const isUntouched = async ({ kept }: Seal): Promise<boolean> => {
    const changed = await changedFiles(ws.repo, (await readMark(ws, 'checkpoint')) ?? commit, commit);
    if (changed.some(({ path }) => kept.some((folder) => isWithin(folder, path)))) return false;
    return (await writtenSince(ws.root, kept, file)).length === 0;
  };
  const holds = seal?.inputs === inputs && (await isUntouched(seal));
  await rm(file, { force: true });
  return holds ? seal : undefined;
}

async function removeExcept(root: string, path: string, kept: string[]): Promise<void> {
  if (kept.includes(path) || isCargoBuild(root, path)) return;
  const holdsKept = kept.some((other) => isWithin(path, other)) && (await isRealFolder(root, path));
  if (!holdsKept) return removeFolder(join(root, path));
  for (const name of await readdir(join(root, path))) await removeExcept(root, join(path, name), kept);
}

/** Cargo knows what is stale in there, and without it would compile every dependency again. */
function isCargoBuild(root: string, path: string): boolean {
  return basename(path) === 'target' && existsSync(join(root, path, 'CACHEDIR.TAG'));
}

/** The files and packages that a workspace has, and its clean copy lacks. */
export async function strayPaths(ws: Workspace): Promise<string[]> {
  const copy = cleanCopyOf(ws);
  const uncommitted = await uncommittedPaths(trackerOf(ws));
  const list = async (path: string): Promise<string[]> =>
    (await isRealFolder(ws.root, path))
      ? (await readdir(join(ws.root, path))).map((name) => join(path, name))
      : [];
  /** Looks as deep as packages lie: in a scope, and in a virtualenv's site-packages. */
  const missingIn = async (path: string, isTop: boolean): Promise<string[]> => {
    if (isCache(path)) return [];
    const holdsPackages = /^(node_modules|@.*|lib|python[\d.]+|site-packages)$/.test(basename(path));
    const isMissing = !(await exists(join(copy.root, path)));
    if (isMissing && basename(path) !== 'node_modules') return [path];
    if (!isTop && !holdsPackages) return [];
    return (await Promise.all((await list(path)).map((inner) => missingIn(inner, false)))).flat();
  };
  const missing = (await Promise.all(uncommitted.map((path) => missingIn(path, true)))).flat();
  return missing.filter((path) => !/(\.dist-info|\/\.(bin|package-lock\.json))$/.test(path));
}
