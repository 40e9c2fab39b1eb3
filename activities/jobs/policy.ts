import { LRUCache } from 'lru-cache';
import { join, resolve } from 'node:path';
import type { Mode } from '../../workflows/protocol/options.ts';
import { isFindingGrant } from '../../workflows/protocol/proof.ts';
import { skillFolders } from '../knowledge/skills/catalog.ts';
import { expandHome } from '../permissions/paths.ts';
import { buildPolicy, type Policy } from '../permissions/policy.ts';
import { loadEnvironment } from '../session/environments.ts';
import type { Work } from '../session/work.ts';
import { toolPaths } from '../toolchains/home.ts';
import { mountPoint } from '../workspace/workspace.ts';
import { outputsFolder } from './saved-outputs.ts';

type Subject = Pick<Work, 'spec' | 'home'> & {
  session: Pick<Work['session'], 'spec'>;
  credentialFiles?: string[];
};

/** Building a policy looks at the disk and compiles its rules, so the calls of a session share one. */
const policies = new LRUCache<string, Policy>({ max: 200, ttl: 60_000 });

export async function policyOf(
  { session, spec, home, credentialFiles }: Subject,
  mode: Mode,
  grants: string[] = [],
): Promise<Policy> {
  const key = JSON.stringify([session.spec, spec.workspace.folder, mode, grants]);
  const cached = policies.get(key);
  if (cached) return cached;
  const { allowRead, allowWrite } = spec.settings.sandbox;
  const policy = await buildPolicy({
    settings: spec.settings,
    mode,
    remembered: grants.filter((rule) => !isFindingGrant(rule)),
    sandboxAvailable: spec.sandbox !== 'unavailable',
    root: spec.workspace.root,
    checkout: spec.workspace.repo.root,
    belayHome: home.root,
    credentialFiles,
    readable: [
      ...['tmp', 'cache'].map((name) => join(spec.workspace.folder, name)),
      outputsFolder(spec.workspace),
      // In place, the repository's skills are in the workspace, where the agent could turn them into links.
      ...(await skillFolders(spec.workspace.inPlace ? undefined : spec.workspace.repo.root, spec.userHome)),
    ],
    openInHome: [
      ...toolPaths(spec.userHome, await loadEnvironment(home, spec)),
      ...[...allowRead, ...allowWrite].map((path) =>
        resolve(spec.workspace.root, expandHome(path, spec.userHome)),
      ),
    ],
    mountedAt: mountPoint(spec.workspace),
    userHome: spec.userHome,
  });
  policies.set(key, policy);
  return policy;
}
