import { readFile, rm } from 'node:fs/promises';
import { join, relative, resolve } from 'node:path';
import { ifExists } from '../system/errors.ts';
import type { Home } from '../system/home.ts';
import { isWithin, removeFolder } from './folders.ts';
import { escapeId } from './names.ts';
import type { Repo, Submodule } from './repo.ts';

export interface Workspace {
  repo: Repo;
  /** The session or campaign that the branch is named after. */
  id: string;
  /** Tells apart the workspaces of one id: a campaign's slots, or sessions that reuse the id. */
  name: string;
  /** Holds the files, the runner's `tmp` and `cache`, and Belay's bookkeeping. */
  folder: string;
  /** Where the files are: inside `folder`, or the user's checkout. */
  root: string;
  inPlace: boolean;
  /**
   * How it stands in for the checkout. `mounted`: the sandbox shows it at the checkout's path. `plain`: it is seen where
   * it is, and what leads to the checkout is redirected. Absent in place, and for sessions of version 1.
   */
  layout?: 'mounted' | 'plain';
  /** For a clean copy: the folder of the workspace whose runner it shares. */
  owner?: string;
}

export function workspaceFor(home: Home, identity: Omit<Workspace, 'folder' | 'root'>): Workspace {
  const { repo, id, name, inPlace, layout } = identity;
  const folder =
    layout === 'plain'
      ? join(home.plainWorkspaces, `${id}-${name}`.replace(/[^\w-]/g, '_'))
      : join(home.workspaces, name === id ? escapeId(id) : `${escapeId(id)}.${escapeId(name)}`);
  return { repo, id, name, folder, root: inPlace ? repo.root : join(folder, 'files'), inPlace, layout };
}

/** Where sandboxed commands see the files, if not at `root`. */
export function mountPoint({ layout, repo, folder }: Workspace): string | undefined {
  if (layout !== 'mounted' || process.platform !== 'linux') return undefined;
  // A mirror's path is of no use to anybody, and a checkout that holds Belay's home cannot be covered.
  return repo.origin || isWithin(repo.root, folder) ? '/run/workspace' : repo.root;
}

/** A link to the checkout. The agent's git reaches its objects through this, since the workspace may cover the checkout. */
export function checkoutLink(ws: Workspace): string {
  return join(ws.folder, 'checkout');
}

export function throughCheckoutLink(ws: Workspace, path: string): string {
  const isCovered = mountPoint(ws) === ws.repo.root && isWithin(ws.repo.root, path);
  return isCovered ? join(checkoutLink(ws), relative(ws.repo.root, path)) : path;
}

/** A path among Belay's own records of the workspace, which no command can reach. */
export function bookkeeping(ws: Workspace, name = ''): string {
  return join(ws.folder, 'state', name);
}

/**
 * On a cluster a workspace can leave a host and come back. This file records which stay the folder is from, so
 * that a stale one is detected.
 */
export function stayMarker(ws: Workspace): string {
  return `${ws.folder}.stay`;
}

/** What a sandbox must be able to read, outside the workspace's root, for git to work there. */
export async function gitReadPaths(ws: Workspace): Promise<string[]> {
  const paths = new Set<string>();
  const addObjects = async (objects: string): Promise<void> => {
    if (paths.has(objects)) return;
    paths.add(objects).add(resolve(objects, '../lfs/objects'));
    const alternates = (await ifExists(readFile(join(objects, 'info/alternates'), 'utf8'))) ?? '';
    for (const line of alternates.match(/^[^#\n].*/gm) ?? []) await addObjects(resolve(objects, line));
  };
  const addRepo = async ({ gitDir, submodules }: Repo | Submodule): Promise<void> => {
    if (gitDir && ws.inPlace) paths.add(gitDir);
    if (gitDir) await addObjects(join(gitDir, 'objects'));
    for (const submodule of submodules) await addRepo(submodule);
  };
  await addRepo(ws.repo);
  if (ws.repo.checkpoints && !ws.inPlace) paths.add(join(ws.repo.checkpoints, 'objects'));
  return [...paths];
}

/** Frees the disk. The branch, the checkpoints and the user's checkout stay. */
export async function removeWorkspace(ws: Workspace): Promise<void> {
  // Remove the `ready` marker first, so that a half-removed folder is never taken for a usable workspace.
  await rm(bookkeeping(ws, 'ready'), { force: true });
  await removeFolder(ws.folder);
  await rm(stayMarker(ws), { force: true });
}
