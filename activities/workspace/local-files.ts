import { mkdir, readdir, writeFile } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, normalize } from 'node:path';
import picomatch from 'picomatch';
import { UsageError } from '../system/errors.ts';
import { copyDependencies, installedDependencies } from './dependencies.ts';
import { copyOnWrite, exists, isRealFolder, isWithin } from './folders.ts';
import { rawFields, shown } from './git.ts';
import { somePaths } from './names.ts';
import { adoptNeighbours } from './neighbours.ts';
import { checkout } from './repo.ts';
import { bookkeeping, type Workspace } from './workspace.ts';

export function checkCopyPaths(root: string, copy: string[]): void {
  const outside = copy.find((path) => isAbsolute(path) || !isWithin(root, join(root, path)));
  if (outside) {
    throw new UsageError(`workspace.copy names ${outside}. Give a relative path that stays inside ${root}.`);
  }
}

/** Files of settings and secrets that a project's tests may read. */
const LOCAL_SETTINGS = /^(\.env(rc|\..*)?|.*\.env|\.npmrc|local\.properties)$/;

/** Brings in what git does not carry: installed dependencies, and what `workspace.copy` names. Returns notes. */
export async function adoptLocalFiles(ws: Workspace, copy: string[]): Promise<string[]> {
  const { ignored, untracked } = await uncommittedIn(ws.repo.root);
  const { paths, notes } = ws.inPlace
    ? { paths: ignored, notes: [] }
    : await copyIn(ws, ignored, untracked, copy);
  await writeFile(bookkeeping(ws, 'local-files'), paths.join('\0'));
  return notes;
}

/** `ignored` are the paths that a rule matches. A folder is not listed just because all its files are ignored. */
async function uncommittedIn(root: string): Promise<Record<'ignored' | 'untracked', string[]>> {
  const flags = ['--no-renames', '-unormal', '--ignored=matching', '--ignore-submodules=all'];
  const lines = await rawFields(checkout(root), ['status', '--porcelain', '-z', ...flags]);
  const marked = (mark: string): string[] =>
    lines.filter((line) => line.startsWith(mark)).map((line) => plain(shown(line.slice(3))));
  return { ignored: marked('!! '), untracked: marked('?? ') };
}

async function copyIn(
  ws: Workspace,
  ignored: string[],
  untracked: string[],
  copy: string[],
): Promise<{ paths: string[]; notes: string[] }> {
  const { root } = ws.repo;
  const notes = [];
  const dependencies = await installedDependencies(root, [...ignored, ...untracked]);
  const wanted = [...dependencies];
  for (const entry of copy.map(plain)) {
    const matches = picomatch(entry, { dot: true });
    const found = (await exists(join(root, entry))) ? [entry] : ignored.filter((path) => matches(path));
    if (found.length === 0) notes.push(`workspace.copy names ${entry}, which is not in ${root}.`);
    // A folder that git tracks in part is in the workspace already, less its ignored files.
    wanted.push(...found, ...ignored.filter((path) => path.startsWith(`${entry}/`)));
  }

  const paths = [];
  const linked = [];
  for (const path of wanted) {
    if ((await exists(join(ws.root, path))) || !(await makeFolders(ws.root, dirname(path)))) continue;
    if (dependencies.includes(path)) linked.push(...(await copyDependencies(ws, path)));
    else await copyOnWrite(join(root, path), join(ws.root, path));
    const isWhole = dependencies.includes(path) || ignored.some((folder) => isWithin(folder, path));
    // In a folder that git does not ignore, a file that the agent adds is its work.
    paths.push(...(isWhole ? [path] : await filesIn(ws.root, path)));
  }
  notes.push(...(await adoptNeighbours(ws, linked)));

  const left = [];
  for (const path of [...ignored, ...untracked].filter((path) => LOCAL_SETTINGS.test(basename(path)))) {
    if (!(await exists(join(ws.root, path)))) left.push(path);
  }
  if (left.length > 0)
    notes.push(
      `Left out of the workspace: ${somePaths(left)}. If the checks need one, name it in workspace.copy.`,
    );
  return { paths, notes };
}

async function filesIn(root: string, path: string): Promise<string[]> {
  if (basename(path) === '.git' || !(await isRealFolder(root, path))) return [path];
  const names = await readdir(join(root, path));
  return (await Promise.all(names.map((name) => filesIn(root, join(path, name))))).flat();
}

/** Returns false where a checkpoint has put a link or a file in the way. */
async function makeFolders(root: string, path: string): Promise<boolean> {
  if (path === '.') return true;
  if (!(await makeFolders(root, dirname(path)))) return false;
  if (!(await exists(join(root, path)))) await mkdir(join(root, path));
  return isRealFolder(root, path);
}

function plain(path: string): string {
  return normalize(path).replace(/\/$/, '');
}
