import { readdir, readFile, realpath } from 'node:fs/promises';
import { basename, delimiter, dirname, isAbsolute, join, relative } from 'node:path';
import { ifExists } from '../system/errors.ts';
import type { Environment } from '../system/home.ts';
import { exists, isWithin } from './folders.ts';
import type { Workspace } from './workspace.ts';

const SEARCH_PATHS = ['PATH', 'PYTHONPATH', 'NODE_PATH'];

/**
 * The user's environment, with what leads into their checkout turned to the workspace, which commands see at
 * `seenAt`. Otherwise the checks would run the checkout's code, and pass whatever the agent did.
 */
export async function workspaceEnvironment(
  ws: Workspace,
  env: Environment,
  seenAt = ws.root,
): Promise<{ env: Environment; notes: string[] }> {
  if (seenAt === ws.repo.root) return { env, notes: [] };
  const result = { ...env };
  const seen = (path: string): string => join(seenAt, relative(ws.root, path));
  for (const name of SEARCH_PATHS) {
    const entries = env[name]?.split(delimiter).map(async (entry) => {
      const twin = await toWorkspacePath(ws, entry);
      if (!twin) return [entry];
      // If the workspace lacks the folder, keep both: setup may create it later, or it may never be copied.
      return (await exists(twin)) ? [seen(twin)] : [seen(twin), entry];
    });
    if (entries) result[name] = (await Promise.all(entries)).flat().join(delimiter);
  }
  const venv = env.VIRTUAL_ENV && (await toWorkspacePath(ws, env.VIRTUAL_ENV));
  if (venv && (await exists(venv))) result.VIRTUAL_ENV = seen(venv);

  const { paths, notes } = await editableInstalls(ws, await pythonPrefixes(env));
  if (paths.length > 0)
    result.PYTHONPATH = [...paths.map(seen), result.PYTHONPATH].filter(Boolean).join(delimiter);
  return { env: result, notes };
}

/** Where a path in the user's checkout is in the workspace. */
async function toWorkspacePath({ repo, root }: Workspace, path: string): Promise<string | undefined> {
  if (!isAbsolute(path)) return undefined;
  // A folder on PATH may be one that this user cannot enter.
  const real = await realpath(path).catch(() => path);
  return isWithin(repo.root, real) ? join(root, relative(repo.root, real)) : undefined;
}

async function pythonPrefixes(env: Environment): Promise<string[]> {
  const prefixes = [env.VIRTUAL_ENV, env.CONDA_PREFIX].filter((prefix) => prefix !== undefined);
  for (const entry of env.PATH?.split(delimiter).filter(isAbsolute) ?? []) {
    if (await exists(join(entry, '../pyvenv.cfg')).catch(() => false)) prefixes.push(dirname(entry));
  }
  return [...new Set(prefixes.filter(isAbsolute))];
}

async function editableInstalls(
  ws: Workspace,
  prefixes: string[],
): Promise<{ paths: string[]; notes: string[] }> {
  const paths = new Set<string>();
  const notes = [];
  for (const file of (await Promise.all(prefixes.map(siteFiles))).flat()) {
    for (const { path, module } of editableTargets(file, await readFile(file, 'utf8'))) {
      const twin = await toWorkspacePath(ws, path);
      if (!twin || prefixes.some((prefix) => isWithin(prefix, path))) continue;
      const ending = module && `/${module.replaceAll('.', '/')}`;
      if (!ending) paths.add(twin);
      else if (twin.endsWith(ending)) paths.add(twin.slice(0, -ending.length));
      else {
        notes.push(
          `Python would import ${module} from your checkout (${path}), not from the workspace. ` +
            'Make a virtualenv with --setup, and use it in --verify.',
        );
      }
    }
  }
  return { paths: [...paths], notes };
}

/** The files with which installers point Python at a project's own folder. */
async function siteFiles(prefix: string): Promise<string[]> {
  const list = async (folder: string, pattern: RegExp): Promise<string[]> => {
    const names = (await ifExists(readdir(folder))) ?? [];
    return names.filter((name) => pattern.test(name)).map((name) => join(folder, name));
  };
  const versions = await list(join(prefix, 'lib'), /^(python|pypy)\d/);
  const files = versions.map((lib) => list(join(lib, 'site-packages'), /\.pth$|^__editable__.*_finder\.py$/));
  return (await Promise.all(files)).flat();
}

/** A .pth file lists folders to search. A setuptools finder maps each module to its own folder. */
function editableTargets(file: string, text: string): { path: string; module?: string }[] {
  if (basename(file).endsWith('.pth')) return text.split('\n').map((line) => ({ path: line.trim() }));
  const mapping = /^MAPPING\b.*$/m.exec(text)?.[0] ?? '';
  const pairs = [...mapping.matchAll(/'([\w.]+)': (['"])(.+?)\2/g)];
  return pairs.map(([, module, , path = '']) => ({ path, module }));
}
