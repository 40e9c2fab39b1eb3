// Copies the dependencies that are installed in the checkout, so that nothing in them leads back to it.
import { execFile } from 'node:child_process';
import { lstat, readdir, readFile, readlink, realpath, rm, symlink, writeFile } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { promisify } from 'node:util';
import { ifExists } from '../system/errors.ts';
import { copyOnWrite, exists, isWithin } from './folders.ts';
import { mountPoint, type Workspace } from './workspace.ts';

/** What installs leave among a project's files. Build outputs are not here: stale ones would let broken code pass. */
const INSTALLED =
  /(^|\/)(node_modules|\.pnp\.[\w.]+|\.yarn(\/(cache|unplugged|install-state\.gz))?|[^/]+\.egg-info|_version\.py)$/;
/** Launchers, and the files with which installers point Python at a project's own folder. */
const HOLD_PATHS =
  /^(\.?bin\/[^/]+|\.pnpm-workspace-state[\w-]*\.json|lib\/[^/]+\/site-packages\/([^/]+\.(pth|egg-link)|_?_editable_[^/]+\.py))$/;
const LONGEST_LAUNCHER = 1024 * 1024;

/** Those of the checkout's uncommitted paths that hold dependencies. */
export async function installedDependencies(root: string, uncommitted: string[]): Promise<string[]> {
  const found = new Set<string>();
  for (const path of uncommitted) {
    // A virtualenv that ignores itself is listed by its files.
    if (basename(path) === 'pyvenv.cfg' && dirname(path) !== '.') found.add(dirname(path));
    else if (INSTALLED.test(path) || (await exists(join(root, path, 'pyvenv.cfg')))) found.add(path);
  }
  const present = await Promise.all(
    [...found].map(async (path) => ((await ifExists(realpath(join(root, path)))) ? path : [])),
  );
  return present.flat().sort();
}

/** Copies one of them, also if it is a link to elsewhere. Returns the places outside the checkout that it links to. */
export async function copyDependencies(ws: Workspace, path: string): Promise<string[]> {
  const [source, copy] = [await realpath(join(ws.repo.root, path)), join(ws.root, path)];
  await copyOnWrite(source, copy);
  if (!(await lstat(copy)).isDirectory()) return [];
  const seenAt = mountPoint(ws) ?? ws.root;
  if (seenAt !== ws.repo.root) await rewritePaths(copy, ws.repo.root, seenAt);

  const outside = [];
  for (const name of await linksIn(copy)) {
    const [link, written] = [join(copy, name), await readlink(join(copy, name))];
    const target = resolve(source, dirname(name), written);
    const twin = isWithin(source, target)
      ? join(copy, relative(source, target))
      : isWithin(ws.repo.root, target) && join(ws.root, relative(ws.repo.root, target));
    if (!twin) outside.push(target);
    const wanted = twin ? relative(dirname(link), twin) : target;
    const isRight =
      twin && !isAbsolute(written) ? resolve(dirname(link), written) === twin : written === wanted;
    if (!isRight) await rm(link).then(() => symlink(wanted, link));
  }
  return outside;
}

/** `find` is several times as fast as a walk from here, over the tens of thousands of files that there are. */
async function linksIn(folder: string): Promise<string[]> {
  const { stdout } = await promisify(execFile)('find', ['.', '-type', 'l', '-print0'], {
    cwd: folder,
    maxBuffer: Infinity,
  });
  return stdout.split('\0').slice(0, -1);
}

async function rewritePaths(folder: string, from: string, to: string): Promise<void> {
  const list = async (path: string): Promise<string[]> =>
    ((await ifExists(readdir(join(folder, path)))) ?? []).map((name) => join(path, name));
  const sites = (await list('lib')).map((python) => join(python, 'site-packages'));
  const names = (await Promise.all(['', 'bin', '.bin', ...sites].map(list))).flat();
  // Not where it is only the start of another folder's name.
  const checkout = new RegExp(`${from.replace(/[^\w/]/g, '\\$&')}(?![\\w.-])`, 'g');
  for (const file of names.filter((name) => HOLD_PATHS.test(name)).map((name) => join(folder, name))) {
    const stats = await lstat(file);
    const text = stats.isFile() && stats.size < LONGEST_LAUNCHER ? await readFile(file, 'utf8') : '';
    if (text.includes(from) && !text.includes('\0'))
      await writeFile(
        file,
        text.replace(checkout, () => to),
      );
  }
}
