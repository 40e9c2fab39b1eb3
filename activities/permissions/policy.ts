import { homedir } from 'node:os';
import { join } from 'node:path';
import picomatch from 'picomatch';
import type { Mode } from '../../workflows/protocol/options.ts';
import { credentialPaths } from './credential-paths.ts';
import { anchor, escapeGlob, type Places } from './globs.ts';
import { batchResolver, type Resolver } from './paths.ts';
import { parseRule } from './rule.ts';

/** All that a decision depends on. Plain data, never changed in place: its rules are compiled once. */
export interface Policy extends Readonly<Places> {
  readonly mode: Mode;
  readonly rules: Readonly<Record<'allow' | 'ask' | 'deny', readonly string[]>>;
  /** The rules that people have granted with `--remember`. */
  readonly remembered: readonly string[];
  readonly sandbox: 'on' | 'off' | 'unavailable';
  readonly inPlace: boolean;
  readonly protect: readonly string[];
  readonly allowHosts: readonly string[];
  /** Globs that no rule can open: credentials, and `sandbox.denyRead`. */
  readonly unreadable: readonly string[];
  /** Also unreadable, except for the workspace and the `readable` folders inside it. */
  readonly belayHome: string;
  /** Folders in Belay's home or the checkout that may be read, such as those of skills. */
  readonly readable: readonly string[];
  /** Those of the home's hidden files and folders that may be read: tools, and what the user has opened. */
  readonly openInHome: readonly string[];
  /** Where commands see the workspace, if not at `root`. */
  readonly mountedAt?: string;
}

export interface PolicySource {
  settings: {
    permissions: Record<keyof Policy['rules'], string[]>;
    sandbox: { enabled: boolean; allowHosts: readonly string[]; denyRead: readonly string[] };
    inPlace: boolean;
    protect: readonly string[];
  };
  /** The session's mode now, which an approved plan changes. */
  mode: Mode;
  remembered: readonly string[];
  sandboxAvailable: boolean;
  root: string;
  checkout: string;
  belayHome: string;
  /** Beyond those in their usual places. */
  credentialFiles?: readonly string[];
  readable?: readonly string[];
  openInHome?: readonly string[];
  mountedAt?: string;
  userHome?: string;
}

/** Resolves symlinks up front, so that `decide` can be a pure function. */
export async function buildPolicy(source: PolicySource): Promise<Policy> {
  const { settings, mode, remembered, sandboxAvailable, readable = [], openInHome = [], mountedAt } = source;
  const real = batchResolver();
  const places: Places = {
    root: await real(source.root),
    checkout: await real(source.checkout),
    userHome: await real(source.userHome ?? homedir()),
  };
  const credentials = [...credentialPaths('~'), ...(source.credentialFiles ?? []).map(escapeGlob)];
  const unreadable = [...credentials, ...settings.sandbox.denyRead];
  const { allow, ask, deny } = settings.permissions;

  return {
    ...places,
    mode,
    rules: {
      allow,
      ask: await withLinkedRules(ask, places, real),
      deny: await withLinkedRules(deny, places, real),
    },
    remembered,
    sandbox: !settings.sandbox.enabled ? 'off' : sandboxAvailable ? 'on' : 'unavailable',
    inPlace: settings.inPlace,
    protect: settings.protect,
    allowHosts: settings.sandbox.allowHosts,
    unreadable: [
      ...unreadable,
      ...(await Promise.all(unreadable.map((glob) => symlinkTargetGlobs(glob, places, real)))).flat(),
    ],
    belayHome: await real(source.belayHome),
    readable: await Promise.all(readable.map(real)),
    openInHome: await Promise.all(openInHome.map(real)),
    mountedAt,
  };
}

/** Absolute globs of what `deny` rules keep from being read, for the sandbox to hide. */
export function deniedReadGlobs(policy: Pick<Policy, 'rules' | keyof Places>): string[] {
  const globs = policy.rules.deny
    .map(parseRule)
    .filter(({ kind }) => kind === 'read')
    .flatMap(({ pattern = '.' }) => anchor(pattern, policy, 'restricts'))
    .map(({ folder, glob }) => join(folder, glob));
  return [...new Set(globs)];
}

async function withLinkedRules(rules: string[], places: Places, real: Resolver): Promise<string[]> {
  const added = rules.map(parseRule).map(async ({ kind, pattern }) => {
    if (!pattern || (kind !== 'read' && kind !== 'edit')) return [];
    return (await symlinkTargetGlobs(pattern, places, real)).map((glob) => `${kind}(${glob})`);
  });
  return [...rules, ...(await Promise.all(added)).flat()];
}

/** Paths are judged by where they lead, so a glob that names a symlink must cover its target too. */
async function symlinkTargetGlobs(pattern: string, places: Places, real: Resolver): Promise<string[]> {
  const globs: string[] = [];
  for (const { folder, glob } of anchor(pattern, places, 'restricts')) {
    const { base, glob: rest } = picomatch.scan(glob.replace(/^\*\*\/(?=[^/]+$)/, ''));
    const named = join(folder, base);
    // A loop of links leads to nothing that could be read.
    const target = await real(named).catch(() => named);
    if (target !== named) globs.push(`/${join(escapeGlob(target), rest)}`);
  }
  return globs;
}
