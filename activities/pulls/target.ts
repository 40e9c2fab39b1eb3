// Which remote, repository and base branch a pull request goes to. It reads only git's configuration.
import type { PullOptions } from '../../workflows/protocol/options.ts';
import type { Target } from '../../workflows/protocol/pulls.ts';
import type { Forges } from '../session/settings/forges.ts';
import { FlagError, UsageError } from '../system/errors.ts';
import { git } from '../workspace/git.ts';
import { checkout, readConfig, type Repo } from '../workspace/repo.ts';
import { findSite, requireSite } from './access.ts';

type Place = Pick<Target, 'host' | 'owner' | 'repo'>;

export async function locateTarget(repo: Repo, forges: Forges, options: PullOptions): Promise<Target> {
  const { remote, urls, base } = await locateBase(repo, options);
  const places = urls.flatMap(placesOf);
  const place = places.find(({ host }) => findSite(forges, host)) ?? places[0];
  if (!place)
    throw new FlagError(
      `The remote ${remote} is not on a forge. Name another with --remote.`,
      `The remote ${remote} is not on a forge, so no pull request can be opened there.`,
    );
  requireSite(forges, place.host);
  return { remote, ...place, base };
}

/** The part of a target that needs no knowledge of forges. */
export async function locateBase(
  repo: Repo,
  options: PullOptions,
): Promise<Pick<Target, 'remote' | 'base'> & { urls: string[] }> {
  const base = options.base ?? repo.branch;
  if (!base)
    throw new FlagError(
      'The work began on a detached HEAD. Name the branch to merge it into with --base.',
      'The work begins on no branch, so a pull request has none to be merged into.',
    );
  if (repo.origin) return { remote: repo.origin, urls: [repo.origin], base };
  return { ...(await chooseRemote(repo, options.remote)), base };
}

/** The URL as it is written and as git rewrites it, since either may be the one that names the forge. */
async function chooseRemote(
  { root, branch }: Repo,
  wanted?: string,
): Promise<{ remote: string; urls: string[] }> {
  const config = await readConfig(checkout(root));
  const names = [...config.keys()].flatMap((key) => /^remote\.(.+)\.url$/.exec(key)?.[1] ?? []);
  const usual = [config.get(`branch.${branch}.remote`), 'origin', names.length === 1 ? names[0] : undefined];
  const remote = (wanted ? [wanted] : usual).find((name) => name && names.includes(name));
  if (names.length === 0)
    throw new UsageError(`${root} has no remote to push to. Add one: git remote add origin URL`);
  if (!remote) {
    throw new FlagError(
      `Name one of this repository's remotes with --remote: ${names.join(', ')}`,
      `Belay cannot tell which remote to push to: ${names.join(', ')}. Give the branch an upstream.`,
    );
  }
  const rewritten = await git(checkout(root), ['remote', 'get-url', '--', remote]);
  return { remote, urls: [config.get(`remote.${remote}.url`) ?? '', rewritten] };
}

/** What a remote's URL may stand for. A port for SSH says nothing of the forge, so the bare host counts too. */
export function placesOf(remoteUrl: string): Place[] {
  const text = remoteUrl.includes('://') ? remoteUrl : remoteUrl.replace(/^([^/:]+):\/?/, 'ssh://$1/');
  const url = URL.canParse(text) ? new URL(text) : undefined;
  const [, owner, repo] = /([^/]+)\/([^/]+?)(?:\.git)?\/*$/.exec(url?.pathname ?? '') ?? [];
  if (!url?.host || !owner || !repo) return [];
  const hosts = url.protocol.startsWith('http')
    ? [url.host]
    : [url.host, url.hostname, url.hostname.replace(/^ssh\./, '')];
  return [...new Set(hosts)].map((host) => ({ host: host.toLowerCase(), owner, repo }));
}
