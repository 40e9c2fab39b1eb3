import { mkdir, writeFile } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, normalize } from 'node:path';
import picomatch from 'picomatch';
import { UsageError } from '../system/errors.ts';
import { copyOnWrite, exists, isRealFolder, isWithin } from './folders.ts';
import { rawFields, shown } from './git.ts';
import { checkout } from './repo.ts';
import { bookkeeping, type Workspace } from './workspace.ts';

export function checkCopyPaths(root: string, copy: string[]): void {
  const outside = copy.find((path) => isAbsolute(path) || !isWithin(root, join(root, path)));
  if (outside) {
    throw new UsageError(`workspace.copy names ${outside}. Give a relative path that stays inside ${root}.`);
  }
}

/** Brings in what git does not carry: `node_modules`, and what `workspace.copy` names. Returns notes. */
export async function adoptLocalFiles(ws: Workspace, copy: string[]): Promise<string[]> {
  const ignored = await ignoredIn(ws.repo.root);
  const { paths, notes } = ws.inPlace ? { paths: ignored, notes: [] } : await copyIn(ws, ignored, copy);
  await writeFile(bookkeeping(ws, 'local-files'), paths.join('\0'));
  return notes;
}

/** The paths that an ignore rule matches. A folder is not listed just because all its files are ignored. */
async function ignoredIn(root: string): Promise<string[]> {
  const flags = ['--no-renames', '-unormal', '--ignored=matching', '--ignore-submodules=all'];
  const lines = await rawFields(checkout(root), ['status', '--porcelain', '-z', ...flags]);
  return lines.filter((line) => line.startsWith('!! ')).map((line) => plain(shown(line.slice(3))));
}

async function copyIn(
  ws: Workspace,
  ignored: string[],
  copy: string[],
): Promise<{ paths: string[]; notes: string[] }> {
  const { root } = ws.repo;
  const notes = [];
  const modules = ignored.filter((path) => basename(path) === 'node_modules');
  const pnpm: string[] = [];
  for (const path of modules) if (await exists(join(root, path, '.modules.yaml'))) pnpm.push(dirname(path));
  if (pnpm.length > 0) {
    notes.push('pnpm ties node_modules to its folder, so it was not copied. Use --setup "pnpm install".');
  }
  const wanted = modules.filter((path) => !pnpm.some((project) => isWithin(project, path)));
  for (const entry of copy.map(plain)) {
    const matches = picomatch(entry, { dot: true });
    const found = (await exists(join(root, entry))) ? [entry] : ignored.filter((path) => matches(path));
    if (found.length === 0) notes.push(`workspace.copy names ${entry}, which is not in ${root}.`);
    // A folder that git tracks in part is in the workspace already, less its ignored files.
    wanted.push(...found, ...ignored.filter((path) => path.startsWith(`${entry}/`)));
  }

  const paths = [];
  for (const path of wanted) {
    if ((await exists(join(ws.root, path))) || !(await makeFolders(ws.root, dirname(path)))) continue;
    await copyOnWrite(join(root, path), join(ws.root, path));
    paths.push(path);
  }
  return { paths, notes };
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
