import { homedir } from 'node:os';
import type { Spec } from '../../session/spec.ts';
import type { Store } from '../../store/store.ts';
import type { Home } from '../../system/home.ts';
import { fetchCommit, openMirror, type Mirror } from '../../workspace/mirror.ts';
import { workspaceFor, type Workspace } from '../../workspace/workspace.ts';
import { readHostLog } from './host-log.ts';
import { receivePacks } from './packs.ts';

/** A spec holds the paths of the machine that froze it. This gives it those of this one. */
export function localize(spec: Spec, home: Home, mirror?: Mirror): Spec {
  return { ...spec, workspace: localWorkspace(spec.workspace, home, mirror), userHome: homedir() };
}

export function localWorkspace(workspace: Workspace, home: Home, mirror?: Mirror): Workspace {
  const repo = mirror ? { ...workspace.repo, root: mirror.root, gitDir: mirror.gitDir } : workspace.repo;
  return workspaceFor(home, { ...workspace, repo });
}

/**
 * For a repository named by its URL: this home's mirror, with every checkpoint that has been shipped under the
 * root session, and under those that it was forked from.
 */
export async function mirrorWithCheckpoints(
  store: Store,
  home: Home,
  spec: Spec,
  root: string,
): Promise<Mirror | undefined> {
  const { origin, head } = spec.workspace.repo;
  if (!origin) return undefined;
  const mirror = await openMirror(home, origin);
  if (head) await fetchCommit(mirror, head);
  for (const uuid of [...(spec.sources ?? []), root]) {
    await receivePacks(store, mirror, await readHostLog(store, uuid));
  }
  return mirror;
}
