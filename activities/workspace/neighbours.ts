// Folders beside the checkout that the project depends on, such as `../shared`.
import { readFile, symlink, writeFile } from 'node:fs/promises';
import { dirname, join, relative, resolve } from 'node:path';
import { ifExists } from '../system/errors.ts';
import { exists, isWithin } from './folders.ts';
import { tryGit } from './git.ts';
import { somePaths } from './names.ts';
import { checkout } from './repo.ts';
import { bookkeeping, mountPoint, type Workspace } from './workspace.ts';

const MANIFESTS = [
  'package.json',
  'pnpm-workspace.yaml',
  'tsconfig*.json',
  'pyproject.toml',
  'requirements*.txt',
  'go.mod',
  'go.work',
  'Cargo.toml',
  'pom.xml',
  'settings.gradle*',
].map((name) => `:(glob)**/${name}`);

/** The names that Belay itself uses beside a workspace's files. */
const TAKEN = /^(state|tmp|cache|home|home-for-setup|files|checkout|clean)$/;

/** Records the neighbours, with those that dependencies link to, and makes them reachable. Returns notes on any that are not. */
export async function adoptNeighbours(ws: Workspace, linked: string[]): Promise<string[]> {
  const named = ws.repo.origin ? [] : await namedInManifests(ws.repo.root);
  await writeFile(bookkeeping(ws, 'neighbours'), JSON.stringify([...new Set([...named, ...linked])]));
  if (mountPoint(ws) === ws.repo.root) return [];

  const missing = [];
  for (const path of named) {
    const [, name = ''] = relative(ws.repo.root, path).split('/');
    if (name === '..' || TAKEN.test(name) || mountPoint(ws)) missing.push(relative(ws.repo.root, path));
    else if (!(await exists(join(ws.folder, name))))
      await symlink(join(ws.repo.root, '..', name), join(ws.folder, name));
  }
  if (missing.length === 0) return [];
  return [
    `The project refers to ${somePaths(missing)}, which the workspace lacks, since it is not at the checkout's path. If the checks need that, use --in-place.`,
  ];
}

export async function neighboursOf(ws: Workspace): Promise<string[]> {
  return JSON.parse((await ifExists(readFile(bookkeeping(ws, 'neighbours'), 'utf8'))) ?? '[]') as string[];
}

/** From the user's own files, since what the agent writes must open nothing. */
async function namedInManifests(root: string): Promise<string[]> {
  const { stdout } = await tryGit(checkout(root), [
    'grep',
    '-IozE',
    '--no-line-number',
    '--no-column',
    '--no-color',
    '\\.\\./[A-Za-z0-9_./@+-]+',
    '--',
    ...MANIFESTS,
  ]);
  const paths = stdout
    .toString()
    .split('\n')
    .filter(Boolean)
    .map((line) => {
      const [file = '', path = ''] = line.split('\0');
      return resolve(root, dirname(file), path);
    });
  const found = [];
  for (const path of new Set(paths)) {
    if (!isWithin(root, path) && !isWithin(path, root) && (await exists(path))) found.push(path);
  }
  return found;
}
