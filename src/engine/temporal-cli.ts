import { execFile } from 'node:child_process';
import { accessSync, constants } from 'node:fs';
import { mkdir, mkdtemp, realpath, rename, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { delimiter, dirname, isAbsolute, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { BelayError, UsageError, messageOf } from '../../activities/system/errors.ts';
import type { Environment } from '../../activities/system/home.ts';
import { CLI_VERSION, SERVER_VERSION, downloadRelease, type OnProgress } from './cli-release.ts';

const run = promisify(execFile);

interface Search {
  /** The server version that made the database, if there is one: no other version can be trusted with it. */
  server?: string;
  onProgress?: OnProgress;
}

/** The absolute path of a Temporal CLI, which is installed in the user's cache if there is none. */
export async function findTemporalCli(env: Environment, search: Search = {}): Promise<string> {
  return (await installedTemporalCli(env, search.server)) ?? (await install(env, search.onProgress));
}

/** Looks at `BELAY_TEMPORAL_CLI`, then the cache, then PATH. Installs nothing. */
export async function installedTemporalCli(env: Environment, server?: string): Promise<string | undefined> {
  if (env.BELAY_TEMPORAL_CLI) {
    const named = resolve(env.BELAY_TEMPORAL_CLI);
    if (await serverVersionOf(named)) return named;
    throw new UsageError(
      `BELAY_TEMPORAL_CLI names ${named}, which does not run as a Temporal CLI. Correct it, or unset it to let Belay find one.`,
    );
  }
  for (const candidate of [cachedCli(env), ...onPath(env, 'temporal')]) {
    const version = await serverVersionOf(candidate);
    if (version && (server ? version === server : isRecent(version))) return candidate;
  }
  return undefined;
}

/** The major and minor version of the server inside a CLI. Some builds do not know their own version. */
export async function serverVersionOf(cli: string): Promise<string | undefined> {
  const { stdout } = await run(cli, ['--version'], { env: {}, timeout: 30_000 }).catch(() => ({
    stdout: '',
  }));
  return /\bServer (\d+\.\d+)/i.exec(stdout)?.[1];
}

function isRecent(version: string): boolean {
  return version.localeCompare(SERVER_VERSION, 'en', { numeric: true }) >= 0;
}

function cachedCli(env: Environment): string {
  const usual = join(env.HOME || homedir(), process.platform === 'darwin' ? 'Library/Caches' : '.cache');
  return resolve(env.XDG_CACHE_HOME || usual, 'belay', `temporal-${CLI_VERSION}`, 'temporal');
}

/** Relative entries are left out, since they would run a program from whichever repository the user is in. */
function onPath(env: Environment, name: string): string[] {
  const folders = (env.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder));
  return folders.map((folder) => join(folder, name)).filter(isExecutable);
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

async function install(env: Environment, onProgress?: OnProgress): Promise<string> {
  const routes = new Map<string, (folder: string) => Promise<string>>();
  const [conda] = ['micromamba', 'mamba', 'conda'].flatMap((name) => onPath(env, name));
  if (conda) routes.set('conda-forge', (folder) => fromCondaForge(conda, folder, env, onProgress));
  routes.set('the official release', (folder) => downloadRelease(folder, env, onProgress));

  const cli = cachedCli(env);
  await mkdir(dirname(cli), { recursive: true });
  const tried: string[] = [];
  for (const [name, route] of routes) {
    // The program appears in the cache whole, so neither an interrupted nor a rival install does harm.
    const draft = await mkdtemp(`${cli}-draft-`);
    try {
      const program = await route(draft);
      if (!(await serverVersionOf(program))) throw new BelayError('the program does not run on this machine');
      await rename(program, cli);
      return cli;
    } catch (error) {
      tried.push(`  ${name}: ${messageOf(error).trim()}`);
    } finally {
      await rm(draft, { recursive: true, force: true });
    }
  }
  throw new BelayError(
    `Belay needs the Temporal CLI ${CLI_VERSION}, found none that fits, and could not install it.\n${tried.join('\n')}\n` +
      'Install it (https://docs.temporal.io/cli), then put it on PATH or name it in BELAY_TEMPORAL_CLI.',
  );
}

async function fromCondaForge(
  conda: string,
  folder: string,
  env: Environment,
  onProgress?: OnProgress,
): Promise<string> {
  onProgress?.({ message: 'Installing the Temporal CLI from conda-forge' });
  const prefix = join(folder, 'conda');
  const source = ['--override-channels', '--channel', 'conda-forge', `temporalio-cli=${CLI_VERSION}`];
  await run(conda, ['create', '--yes', '--quiet', '--prefix', prefix, ...source], { env, timeout: 600_000 });
  return realpath(join(prefix, 'bin', 'temporal'));
}
