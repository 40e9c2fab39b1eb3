// Programs that other people wrote. They are installed on first use, into a cache that later runs share.
import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';

const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'belay-tests');

export const run = (program, ...args) => promisify(execFile)(program, args, { env: process.env });

/** The folder `name` of the cache, once `install` has filled it. */
export async function cached(name, install) {
  const folder = join(CACHE, name);
  if (existsSync(`${folder}.complete`)) return folder;
  mkdirSync(CACHE, { recursive: true });
  await run('rm', '-rf', folder);
  await install(folder);
  writeFileSync(`${folder}.complete`, '');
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
