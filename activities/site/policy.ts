import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import type { Mode } from '../../workflows/protocol/options.ts';
import { skillFolders } from '../extensions/skills/catalog.ts';
import { mayRead } from '../permissions/decide.ts';
import { resolvePath } from '../permissions/paths.ts';
import { type Policy, buildPolicy } from '../permissions/policy.ts';
import type { FileContext } from '../tools/tool.ts';
import { savedOutput } from '../transcript/results.ts';
import type { Work } from '../work/work.ts';

/** Building a policy looks at the disk and compiles its rules, so the calls of a session share one. */
const policies = new LRUCache<string, Policy>({ max: 200, ttl: 60_000 });

export async function policyOf(
  { session, spec, home }: Work,
  mode: Mode,
  grants: string[] = [],
): Promise<Policy> {
  const key = JSON.stringify([session.spec, mode, grants]);
  const cached = policies.get(key);
  if (cached) return cached;
  const policy = await buildPolicy({
    settings: spec.settings,
    mode,
    remembered: grants,
    sandboxAvailable: spec.sandbox !== 'unavailable',
    root: spec.workspace.root,
    checkout: spec.workspace.repo.root,
    belayHome: home.root,
    readable: [
      ...['tmp', 'cache'].map((name) => join(spec.workspace.folder, name)),
      // In place, the repository's skills are in the workspace, where the agent could turn them into links.
      ...(await skillFolders(spec.workspace.inPlace ? undefined : spec.workspace.repo.root, spec.userHome)),
    ],
    userHome: spec.userHome,
  });
  policies.set(key, policy);
  return policy;
}

/** File tools run in the worker, outside the sandbox, so they see the disk only through this. */
export function fileContext(work: Work, policy: Policy): FileContext {
  return {
    signal: work.signal,
    root: policy.root,
    resolve: (path) => resolvePath(policy.root, path, policy.userHome),
    mayRead: (path) => mayRead(path, policy),
    savedOutput: (id) => savedOutput(work.store, id),
  };
}
