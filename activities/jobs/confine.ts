import { LRUCache } from 'lru-cache';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { decide, mayRead } from '../permissions/decide.ts';
import { isInside } from '../permissions/paths.ts';
import { deniedReadGlobs, type Policy } from '../permissions/policy.ts';
import { parseRule } from '../permissions/rule.ts';
import {
  sandboxPolicy,
  type NetworkRules,
  type PolicyInput,
  type SandboxPolicy,
} from '../runner/sandbox/policy.ts';
import type { Work } from '../session/work.ts';
import { ifExists } from '../system/errors.ts';
import type { Environment } from '../system/home.ts';
import { toolchainsNamed } from '../toolchains/catalog.ts';
import { isHiddenInHome, toolPaths } from '../toolchains/home.ts';
import { hasCredentials } from '../toolchains/settings.ts';
import { neighboursOf } from '../workspace/neighbours.ts';
import { checkoutLink, gitReadPaths, mountPoint } from '../workspace/workspace.ts';
import { registriesOf } from './dependencies/known.ts';
import { makeOutputsFolder } from './saved-outputs.ts';

const LOCAL_REGISTRY = /^(?:localhost|127\.0\.0\.1):(\d+)$/;
const REFUSED = /ECONNREFUSED|refused|(failed|could ?n.?t|unable|can.?not|can't) (to )?connect/i;

const gitPaths = new LRUCache<string, string[]>({ max: 200 });

/** The sandbox for one of a session's commands, which gets `env`. */
export async function confine(
  { home, spec, session, ownPorts }: Work,
  policy: Policy,
  env: Environment,
  { anyHost, credentials }: Pick<PolicyInput, 'anyHost' | 'credentials'>,
): Promise<SandboxPolicy> {
  const { workspace, userHome, settings } = spec;
  const { repo, layout } = workspace;
  const at = mountPoint(workspace);
  const objects = gitPaths.get(session.spec) ?? (await gitReadPaths(workspace));
  gitPaths.set(session.spec, objects);
  const [neighbours, registries] = await Promise.all([neighboursOf(workspace), registriesOf(workspace)]);
  const open = registries.filter(
    (host) => decide([{ kind: 'host', host }], { ...policy, allowHosts: ['*'] }).verdict === 'allow',
  );
  const places = { env, userHome, cache: join(workspace.folder, 'cache') };
  const folders = policy.readable.filter(
    (folder) => mayRead(folder, policy) && !(at && isInside(at, folder)),
  );
  // A sandbox shows only the folders that exist when it starts.
  await makeOutputsFolder(workspace);
  return sandboxPolicy({
    ...{ home, workspace, userHome, ownPorts, anyHost },
    // Credentials take a sandbox of their own, in which no other command could reach a server that a setup starts.
    credentials: credentials && hasCredentials(userHome),
    readable: [...objects, ...folders],
    wanted: [...toolPaths(userHome, env), ...neighbours.filter((path) => !isHiddenInHome(userHome, path))],
    // The sessions of version 1 have no copy of a virtualenv, and use the checkout's.
    hidden: layout ? [repo.root, repo.gitDir] : [],
    mount: at === undefined ? undefined : { at, link: checkoutLink(workspace) },
    seeds: toolchainsNamed(spec.toolchains).flatMap((toolchain) => toolchain.seeds?.(places) ?? []),
    readOnly: policy.mode === 'plan',
    settings: {
      ...settings.sandbox,
      allowHosts: [...openHosts(policy), ...open.filter((host) => !LOCAL_REGISTRY.test(host))],
      allowPorts: [
        ...settings.sandbox.allowPorts,
        ...open.flatMap((host) => Number(LOCAL_REGISTRY.exec(host)?.[1]) || []),
      ],
    },
    denyReadGlobs: deniedReadGlobs(policy),
  });
}

/** The hosts that the settings, the `allow` rules and people's answers have opened. */
function openHosts(policy: Policy): string[] {
  const granted = [...policy.rules.allow, ...policy.remembered]
    .map(parseRule)
    .flatMap(({ kind, pattern }) => (kind === 'fetch' && pattern ? [pattern] : []));
  const hosts = new Set([...policy.allowHosts, ...granted]);
  return [...hosts].filter((host) => decide([{ kind: 'host', host }], policy).verdict === 'allow');
}

/**
 * A Linux sandbox has a localhost of its own, so no proxy sees a command fail to reach the user's database. This
 * finds the ports that a failed command names, and on which something outside the sandbox listens.
 */
export async function refusedPorts(
  command: string,
  output: string,
  { ports, closedPorts }: NetworkRules,
): Promise<string[]> {
  const complaints = output.split('\n').filter((line) => REFUSED.test(line));
  if (complaints.length === 0 && !/\b(localhost|127\.0\.0\.1)[:/]\d/.test(command)) return [];
  const tables = await Promise.all(
    ['tcp', 'tcp6'].map((name) => ifExists(readFile(`/proc/net/${name}`, 'utf8'))),
  );
  const listening = [...tables.join('').matchAll(/^ *\d+: \w+:(\w+) \S+ 0A /gm)].map(([, port = '']) =>
    parseInt(port, 16),
  );
  const named = new Set(
    [command, ...complaints]
      .join(' ')
      .match(/(?<=[:/]|port[ =]|-p )\d{2,5}\b/g)
      ?.map(Number),
  );
  return [...named]
    .filter((port) => listening.includes(port) && ![...ports, ...closedPorts].includes(port))
    .map((port) => `localhost:${port}`);
}
