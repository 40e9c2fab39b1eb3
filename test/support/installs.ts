// Programs that other people wrote. They are installed on first use, into a cache that later runs share.
import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { takeOver } from '../../activities/runner/owner.ts';
import { eventually } from './wait.ts';

const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'belay-tests');
const INSTALL_MS = 600_000;

export const run = (program, ...args) => promisify(execFile)(program, args, { env: process.env });

/** The folder `name` of the cache, once `install` has filled it. */
export async function cached(name, install) {
  const folder = join(CACHE, name);
  const [complete, lock] = [`${folder}.complete`, `${folder}.lock`];
  if (existsSync(complete)) return folder;
  // Another process may be filling the same folder. A runner's kind of lock is not held by one that has died.
  mkdirSync(lock, { recursive: true });
  await eventually(() => existsSync(complete) || takeOver(lock), `${name} is installed`, INSTALL_MS);
  if (existsSync(complete)) return folder;
  try {
    await run('rm', '-rf', folder);
    await install(folder);
  } catch (error) {
    for (const owner of readdirSync(lock)) rmSync(join(lock, owner), { force: true });
    throw error;
  }
  writeFileSync(complete, '');
  return folder;
}

export const fromConda = (name, spec) =>
  cached(name, (folder) =>
    run('micromamba', 'create', '--yes', '--quiet', '--prefix', folder, '--channel', 'conda-forge', spec),
  );

/** Gives the folder of the package, whose programs are in `../.bin`. */
export async function fromNpm(name, version) {
  const folder = await cached(`${name}-${version}`, (prefix) =>
    run(
      'npm',
      'install',
      '--prefix',
      prefix,
      '--no-audit',
      '--no-fund',
      '--ignore-scripts',
      `${name}@${version}`,
    ),
  );
  return join(folder, 'node_modules', name);
}
