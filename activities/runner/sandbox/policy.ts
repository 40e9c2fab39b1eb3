import { join, resolve } from 'node:path';
import { credentialPaths } from '../../permissions/credential-paths.ts';
import type { Home } from '../../system/home.ts';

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
  readOnly?: boolean;
  settings?: { allowHosts?: string[]; allowPorts?: number[]; allowWrite?: string[]; denyRead?: string[] };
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
  const absolute = (path: string) =>
    resolve(
      root,
      path.replace(/^~(?=\/|$)/, () => userHome),
    );
  const [temp, cache] = [join(folder, 'tmp'), join(folder, 'cache')];
  return {
    readOnly,
    files: {
      root,
      hidden: [
        home.root,
        resolve(home.sockets, '..'),
        ...credentialPaths(userHome),
        ...WAYS_OUT.map((path) => join(userHome, path)),
        ...[...(settings.denyRead ?? []), ...(input.denyReadGlobs ?? [])].map(absolute),
      ],
      readable: input.readable ?? [],
      writable: [temp, cache, ...(readOnly ? [] : [root, ...(settings.allowWrite ?? []).map(absolute)])],
      protected: workspace.inPlace && !readOnly ? [join(root, '.git'), join(root, '.belay')] : [],
      temp,
      cache,
      userHome,
    },
    network: {
      hosts: settings.allowHosts ?? [],
      anyHost: input.anyHost ?? false,
      ports: (settings.allowPorts ?? []).filter((port) => !ownPorts.includes(port)),
      closedPorts: ownPorts,
    },
  };
}
