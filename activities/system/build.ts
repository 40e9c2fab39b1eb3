// An upgrade or a rebuild replaces the installed files, while processes that load them on demand run for days.
// So workers, and all that they start, run from a copy in the home.
import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { cp, mkdir, mkdtemp, readdir, readFile, realpath, rename, rm, symlink } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { VERSION } from '../../workflows/protocol/version.ts';
import { BelayError, hasCode, ifExists } from './errors.ts';
import { makePrivateFolder, writeDurably } from './files.ts';
import { packageFile, type Home } from './home.ts';
import { identify, isAlive } from './process.ts';

/** In each copy, a folder with a file for each process that has used it. */
const USERS = 'users';

/** Longer than any clock will show, since an old release may be built after a new one was packed. */
const VERSION_STEP_MS = 1e13;

/** Written by scripts/build.js. */
export interface Build {
  digest: string;
  /** Orders builds: by version, then by time. Version 1 compares only this field, so it carries both. */
  builtAt: number;
}

export async function installedBuild(): Promise<Build> {
  const { digest, builtAt } = JSON.parse(await readFile(packageFile('dist/build.json'), 'utf8')) as Build;
  return { digest, builtAt: builtAt + (VERSION - 1) * VERSION_STEP_MS };
}

/** An older Belay uses a newer engine as it is, so two installs never take turns replacing each other's. */
export function supersedes(build: Build, other: Build): boolean {
  return build.digest !== other.digest && build.builtAt > other.builtAt;
}

export function runsFromCopy(): boolean {
  return existsSync(packageFile(USERS));
}

/** Returns the folder with the copy of the installed package. It is kept for as long as this process lives. */
export async function copyBuild(home: Home): Promise<string> {
  const { digest } = await installedBuild();
  const copy = join(home.builds, digest.slice(0, 16));
  await makePrivateFolder(home.builds);
  // A second round is needed only if another build has just removed this copy as unused.
  do {
    if (!existsSync(copy)) await makeCopy(copy, digest);
    await ifExists(addUser(copy));
  } while (!existsSync(join(copy, USERS, String(process.pid))));
  await linkDependencies(copy);
  await removeUnused(home);
  return copy;
}

/** For a process that may outlive the one that started it from a copy. */
export async function keepOwnCopy(): Promise<void> {
  if (runsFromCopy()) await addUser(packageFile('.'));
}

async function makeCopy(copy: string, digest: string): Promise<void> {
  const draft = await mkdtemp(`${copy}-draft-`);
  try {
    await mkdir(join(draft, USERS));
    await addUser(draft);
    const types = packageFile('dist/types');
    for (const name of ['package.json', 'dist', 'skills'])
      await cp(packageFile(name), join(draft, name), { recursive: true, filter: (path) => path !== types });
    if ((await installedBuild()).digest !== digest)
      throw new BelayError('Belay was rebuilt or upgraded just as it started. Run the command again.');
    await rename(draft, copy);
  } catch (error) {
    // Another process has made the same copy meanwhile.
    if (!hasCode(error, 'ENOTEMPTY', 'EEXIST')) throw error;
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
}

/** Libraries take hundreds of megabytes, so they are only linked. Each time, since the install may have moved. */
async function linkDependencies(copy: string): Promise<void> {
  const manifest = packageFile('package.json');
  const { dependencies } = JSON.parse(await readFile(manifest, 'utf8')) as { dependencies: object };
  const folders = createRequire(manifest).resolve.paths('any') ?? [];
  for (const name of Object.keys(dependencies)) {
    const installed = folders.map((folder) => join(folder, name)).find(existsSync);
    const link = join(copy, 'node_modules', name);
    if (!installed || existsSync(link)) continue;
    await mkdir(dirname(link), { recursive: true });
    const draft = `${link}.${randomUUID()}`;
    await symlink(await realpath(installed), draft);
    await rename(draft, link);
  }
}

async function addUser(copy: string): Promise<void> {
  await writeDurably(join(copy, USERS, String(process.pid)), identify(process.pid)?.started ?? '');
}

async function removeUnused(home: Home): Promise<void> {
  for (const name of await readdir(home.builds)) {
    const users = join(home.builds, name, USERS);
    const pids = ((await ifExists(readdir(users))) ?? []).filter((name) => /^\d+$/.test(name));
    const living = await Promise.all(
      pids.map(async (pid) => {
        const started = (await ifExists(readFile(join(users, pid), 'utf8'))) ?? '';
        return isAlive({ pid: Number(pid), started });
      }),
    );
    // A draft has no user for its first moment.
    if (pids.length === 0 || living.includes(true)) continue;
    // Moved aside first, so that half of a copy is never taken for the whole.
    const unused = join(home.builds, `unused-${randomUUID()}`);
    await ifExists(rename(join(home.builds, name), unused));
    await rm(unused, { recursive: true, force: true });
  }
}
