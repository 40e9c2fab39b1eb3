import { createRequire } from 'node:module';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { sha256 } from './hash.ts';

export type Environment = Record<string, string | undefined>;

/** Where things live under `BELAY_HOME`. */
export interface Home {
  root: string;
  config: string;
  /** The supervisor's state and the Temporal database. */
  engine: string;
  /** A copy of each build that a process runs from. */
  builds: string;
  logs: string;
  store: string;
  /** The environment that each session's commands get. */
  environments: string;
  /** A folder for each workspace: its files, and its private temp and cache folders. */
  workspaces: string;
  /** For workspaces that commands see where they are: no dot or space is in its path, since tools trip over those. */
  plainWorkspaces: string;
  /** A folder of git objects for each session, shared with its children and forks. */
  checkpoints: string;
  /** For each repository, its registries and the last dependencies that Belay had to download. */
  dependencies: string;
  /** A clone of each repository that is named by its URL. */
  mirrors: string;
  /** A folder for each runner: its jobs' output and status. */
  runners: string;
  /** Unix sockets. Outside `root`, because a socket's path may be only about 100 bytes long. */
  sockets: string;
}

export function belayHome(env: Environment): Home {
  const root = resolve(env.BELAY_HOME || join(env.HOME || homedir(), '.belay'));
  return {
    root,
    config: join(root, 'config.json'),
    engine: join(root, 'engine'),
    builds: join(root, 'builds'),
    logs: join(root, 'logs'),
    store: join(root, 'store'),
    environments: join(root, 'environments'),
    workspaces: join(root, 'workspaces'),
    plainWorkspaces: plainFolderFor(root),
    checkpoints: join(root, 'checkpoints'),
    dependencies: join(root, 'dependencies'),
    mirrors: join(root, 'mirrors'),
    runners: join(root, 'runners'),
    sockets: join(`/tmp/belay-${process.getuid?.()}`, sha256(root).slice(0, 16)),
  };
}

function plainFolderFor(root: string): string {
  const candidates = [join(root, 'workspaces'), join(dirname(root), 'belay-workspaces')];
  const shared = process.platform === 'darwin' ? '/private/var/tmp' : '/var/tmp';
  return candidates.find((path) => !/[.\s]/.test(path)) ?? `${shared}/belay-workspaces-${process.getuid?.()}`;
}

/** The path of a file that ships in this package, such as `dist/runner.js`. */
export function packageFile(path: string): string {
  return join(dirname(createRequire(import.meta.url).resolve('belay-agent/package.json')), path);
}
