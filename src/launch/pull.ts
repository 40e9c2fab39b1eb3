// Finds what would keep the work from its pull request now, and not after hours of it.
import { findToken, requireSite } from '../../activities/pulls/access.ts';
import { missingBase } from '../../activities/pulls/remote-errors.ts';
import { probeBase } from '../../activities/pulls/remote.ts';
import { locateBase, locateTarget } from '../../activities/pulls/target.ts';
import { ForgeKeys, forgeVariables } from '../../activities/session/forge-keys.ts';
import type { Settings } from '../../activities/session/settings/index.ts';
import { UsageError } from '../../activities/system/errors.ts';
import type { Environment } from '../../activities/system/home.ts';
import type { Repo } from '../../activities/workspace/repo.ts';
import type { PullOptions } from '../../workflows/protocol/options.ts';
import { configuredCluster } from '../engine/target.ts';

/** Refuses a remote on no known forge, or one with no token. On a cluster those are the workers' own. */
export async function checkForge(
  repo: Repo,
  { forges }: Settings,
  options: PullOptions,
  env: Environment,
): Promise<void> {
  if (configuredCluster(env)) return;
  const { host } = await locateTarget(repo, forges, options);
  const keys = new ForgeKeys();
  keys.add(forgeVariables(env));
  await findToken(requireSite(forges, host), keys, env);
}

/** Refuses a remote or a base branch that is not there. A remote that does not answer now may do so later. */
export async function checkBase(repo: Repo, options: PullOptions, env: Environment): Promise<void> {
  const place = await locateBase(repo, options);
  const probe = await probeBase(repo, place, forgeVariables(env));
  if (probe.kind === 'missing') throw missingBase(place);
  // A cluster's workers may have access that this shell lacks.
  if (probe.kind === 'unseen' && probe.error instanceof UsageError && !configuredCluster(env))
    throw probe.error;
}
