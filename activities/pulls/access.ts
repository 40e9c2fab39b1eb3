// Which API serves a host, and with which token. Only the user's own configuration says where a token goes.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { LRUCache } from 'lru-cache';
import { durationMs } from '../../workflows/protocol/options.ts';
import type { Setback, Target } from '../../workflows/protocol/pulls.ts';
import { TEXT_LIMITS } from '../../workflows/protocol/status.ts';
import { clip } from '../../workflows/protocol/text.ts';
import type { ForgeKeys } from '../session/forge-keys.ts';
import type { Forges } from '../session/settings/forges.ts';
import type { Services } from '../session/work.ts';
import { BelayError, UsageError } from '../system/errors.ts';
import type { Environment } from '../system/home.ts';
import { maskSecrets } from '../system/secrets.ts';
import { ForgeError, type Forge, type ForgeKind } from './forges/forge.ts';
import { FORGE_KINDS } from './forges/index.ts';

const BUILT_IN: Forges = { 'github.com': { kind: 'github' } };
const DEFAULT_POLL = '1m';
const TOKEN_COMMAND_MS = 10_000;

/** So that a poll starts no process. */
const commandTokens = new LRUCache<string, string>({ max: 20, ttl: 600_000 });

export interface Site {
  host: string;
  kind: ForgeKind;
  apiUrl: string;
  pollMs: number;
}

export function findSite(forges: Forges, host: string): Site | undefined {
  const [, entry] =
    Object.entries({ ...BUILT_IN, ...forges }).findLast(([name]) => name.toLowerCase() === host) ?? [];
  if (!entry) return undefined;
  const kind = FORGE_KINDS[entry.kind];
  const apiUrl = (entry.apiUrl ?? kind.defaultApiUrl(`https://${host}`)).replace(/\/+$/, '');
  return { host, kind, apiUrl, pollMs: durationMs(entry.poll ?? DEFAULT_POLL) };
}

export function requireSite(forges: Forges, host: string): Site {
  const site = findSite(forges, host);
  if (site) return site;
  throw new UsageError(
    `Belay does not know which forge ${host} is.\nAdd it to your own config.json: "forges": { "${host}": { "kind": "github" or "gitea", "apiUrl": "…" } }`,
  );
}

export async function findToken(
  { host, kind }: Site,
  keys: ForgeKeys,
  env: Environment,
): Promise<{ token: string; source: string }> {
  const names = kind.tokenVariables(host);
  const set = keys.find(names);
  if (set) return { token: set.value, source: set.name };
  const command = kind.tokenCommand?.(host);
  const token = command && (commandTokens.get(host) ?? (await runTokenCommand(host, command, env)));
  if (token) return { token, source: `\`${command.join(' ')}\`` };
  const other = command ? `, or sign in with ${command[0]}` : '';
  throw new UsageError(
    `There is no token for ${host}.\nSet ${names[0]}${other}. It needs ${kind.scopes}. The engine keeps tokens in memory only, and gets them from any belay command.`,
  );
}

async function runTokenCommand(
  host: string,
  [program, ...args]: [string, ...string[]],
  env: Environment,
): Promise<string> {
  const { stdout } = await promisify(execFile)(program, args, { env, timeout: TOKEN_COMMAND_MS }).catch(
    () => ({ stdout: '' }),
  );
  if (stdout.trim()) commandTokens.set(host, stdout.trim());
  return stdout.trim();
}

export type ForgeServices = Pick<Services, 'forges' | 'secrets'>;

/** Does `work` on the target's forge. What goes wrong there, or with git, is an outcome. */
export function onForge<T>(
  services: ForgeServices,
  { host, owner, repo }: Target,
  work: (forge: Forge, site: Site) => Promise<T>,
): Promise<T | Setback> {
  const { forges } = services;
  return orSetback(services, async () => {
    const site = requireSite(await forges.settings(), host);
    const { token, source } = await findToken(site, forges.keys, process.env);
    forges.keepSecret(token);
    const forge = site.kind.connect({ apiUrl: site.apiUrl, owner, repo, token, env: process.env });
    return work(forge, site).catch((error: unknown) => {
      if (!(error instanceof ForgeError) || error.kind !== 'token') throw error;
      commandTokens.delete(host);
      throw new BelayError(
        `${host} refused the token from ${source}.\n${error.message}\nIt may have expired. Make one that has ${site.kind.scopes} for ${owner}/${repo}, and answer from a shell that has it.`,
      );
    });
  });
}

export async function orSetback<T>({ secrets }: ForgeServices, work: () => Promise<T>): Promise<T | Setback> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof BelayError)) throw error;
    const reason = clip(maskSecrets(error.message, secrets()), TEXT_LIMITS.detail / 2);
    return error instanceof ForgeError && error.kind === 'unavailable'
      ? { kind: 'unavailable', reason, retryAfterMs: error.retryAfterMs }
      : { kind: 'fault', reason };
  }
}
