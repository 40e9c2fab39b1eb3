import { ForgeKeys, forgeVariables } from '../../activities/session/forge-keys.ts';
import type { Settings } from '../../activities/session/settings/index.ts';
import type { Environment } from '../../activities/system/home.ts';
import type { Repo } from '../../activities/workspace/repo.ts';
import type { PullOptions } from '../../workflows/protocol/options.ts';
import { configuredCluster } from '../engine/target.ts';

/** Finds a missing remote, forge or token now, and not after hours of work. On a cluster those are the workers' own. */
export async function checkForge(
  repo: Repo,
  { forges }: Settings,
  options: PullOptions,
  env: Environment,
): Promise<void> {
  if (configuredCluster(env)) return;
  const [{ findToken, requireSite }, { locateTarget }] = await Promise.all([
    import('../../activities/pulls/access.ts'),
    import('../../activities/pulls/target.ts'),
  ]);
  const { host } = await locateTarget(repo, forges, options);
  const keys = new ForgeKeys();
  keys.add(forgeVariables(env));
  await findToken(requireSite(forges, host), keys, env);
}
