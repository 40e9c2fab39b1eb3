import { join, relative, resolve } from 'node:path';
import { credentialPaths } from '../../permissions/credential-paths.ts';
import { expandHome, isInside } from '../../permissions/paths.ts';
import type { Home } from '../../system/home.ts';
import type { Seed } from '../../toolchains/catalog.ts';

/** What a sandboxed command may touch. Plain data; all paths are absolute. */
export interface SandboxPolicy {
  readOnly: boolean;
  /** Commands with equal file rules share one sandbox. */
  files: FileRules;
  /** Can differ from one command to the next. */
  network: NetworkRules;
}

export interface FileRules {
  /** The workspace, which can always be read. */
  root: string;
  /** Paths and globs that cannot be read, but for what `readable` and `writable` name inside them. */
  hidden: string[];
  readable: string[];
  writable: string[];
  /** Parts of `writable` that are not. */
  protected: string[];
  temp: string;
  cache: string;
  userHome: string;
  /** What commands have as `HOME`: links to what is open in the user's, and their settings. */
  home: string;
  /** Whether those settings keep their credentials. */
  credentials: boolean;
  seeds: Seed[];
  /** On Linux: the workspace is shown `at` this path too. What is `readable` below that is shown under `link`. */
  mount?: { at: string; link: string };
}

export interface NetworkRules {
  hosts: string[];
  anyHost: boolean;
  /** Ports of this machine that appear on the sandbox's localhost. */
  ports: number[];
  /** Out of reach on every host, whatever else is allowed. */
  closedPorts: number[];
}

export interface PolicyInput {
  home: Home;
  /** `folder` is Belay's own for this workspace; `root` is the top of the files. */
  workspace: { folder: string; root: string; inPlace: boolean };
  /** What the workspace needs from elsewhere, such as the git objects that it shares. */
  readable?: string[];
  /** Tools and neighbours of the checkout. They are opened where nothing but a temp folder or the home hides them. */
  wanted?: string[];
  /** The user's checkout and its git folder, unless the workspace needs them. */
  hidden?: string[];
  mount?: FileRules['mount'];
  seeds?: Seed[];
  /** For a setup, which may need a private registry. */
  credentials?: boolean;
  readOnly?: boolean;
  settings?: {
    allowHosts?: string[];
    allowPorts?: number[];
    allowRead?: string[];
    allowWrite?: string[];
    denyRead?: string[];
  };
  /** From `deny` rules, relative to the workspace. */
  denyReadGlobs?: string[];
  /** For the user's own setup command. */
  anyHost?: boolean;
  /** The ports of Temporal and of Belay itself. */
  ownPorts?: number[];
  userHome: string;
}

/** In the user's home, folders with sockets or state through which a command could act outside the sandbox. */
const WAYS_OUT = ['.belay', '.docker', '.colima', '.lima', '.orbstack', '.rd', '.local/share/containers'];

export function sandboxPolicy(input: PolicyInput): SandboxPolicy {
  const { home, workspace, userHome, settings = {}, readOnly = false, ownPorts = [] } = input;
  const { folder, root } = workspace;
  const { wanted = [], seeds = [], credentials = false, mount } = input;
  const absolute = (path: string) => resolve(mount?.at ?? root, expandHome(path, userHome));
  const inWorkspace = (path: string) =>
    mount && isInside(mount.at, path) ? join(root, relative(mount.at, path)) : path;
  const given = (paths: string[] = []) => paths.map(absolute).map(inWorkspace);
  const [temp, cache] = [join(folder, 'tmp'), join(folder, 'cache')];
  const hidden = [
    ...[home.root, home.plainWorkspaces, resolve(home.sockets, '..')],
    ...credentialPaths(userHome),
    ...WAYS_OUT.map((path) => join(userHome, path)),
    ...(input.hidden ?? []),
    ...given(settings.denyRead),
    ...given(input.denyReadGlobs),
  ];
  const isHarmless = (path: string) =>
    !hidden.some((other) => isInside(other, path) || isInside(path, other));
  return {
    readOnly,
    files: {
      root,
      hidden: [...new Set(hidden)],
      readable: [
        ...(input.readable ?? []),
        ...[...wanted, ...seeds.map(({ from }) => from)].filter(isHarmless),
        ...given(settings.allowRead),
      ],
      writable: [temp, cache, ...(readOnly ? [] : [root, ...given(settings.allowWrite)])],
      protected: workspace.inPlace && !readOnly ? [join(root, '.git'), join(root, '.belay')] : [],
      temp,
      cache,
      userHome,
      home: join(folder, credentials ? 'home-for-setup' : 'home'),
      credentials,
      seeds,
      mount,
    },
    network: {
      hosts: settings.allowHosts ?? [],
      anyHost: input.anyHost ?? false,
      ports: (settings.allowPorts ?? []).filter((port) => !ownPorts.includes(port)),
      closedPorts: ownPorts,
    },
  };
}
