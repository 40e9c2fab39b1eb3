// Makes a checkout ready to run. It imports only Node's own modules, since nothing may be installed yet.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('..', import.meta.url));

const SOURCE_FOLDERS = ['workflows', 'activities', 'src', 'scripts'];

/** Runs a program in the checkout, and ends this process if it fails. */
export function run(program, args, stdout = 'inherit') {
  const { status, error } = spawnSync(program, args, { cwd: root, stdio: ['inherit', stdout, 'inherit'] });
  if (error) console.error(`${program} could not be run: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}

/** Installs and builds, where needed. It prints to stderr, since stdout belongs to the command that follows. */
export function prepare() {
  if (!isInstalled()) {
    console.error('Installing dependencies…');
    run(
      'npm',
      [
        'ci',
        '--global=false',
        '--include=dev',
        '--ignore-scripts',
        '--no-audit',
        '--no-fund',
        '--loglevel=error',
      ],
      process.stderr,
    );
  }
  if (!isBuilt()) {
    console.error('Building…');
    run(process.execPath, ['scripts/build.js'], process.stderr);
  }
}

function isInstalled() {
  const installed = packagesIn('node_modules/.package-lock.json');
  return Object.entries(packagesIn('package-lock.json')).every(
    ([path, { version, optional }]) => path === '' || optional || installed[path]?.version === version,
  );
}

function packagesIn(lockfile) {
  const path = join(root, lockfile);
  return existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')).packages : {};
}

function isBuilt() {
  const changedAt = (path) => statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const builtAt = changedAt('dist/build.json');
  const sources = SOURCE_FOLDERS.flatMap((folder) => [
    folder,
    ...readdirSync(join(root, folder), { recursive: true }).map((name) => join(folder, name)),
  ]);
  return ['package-lock.json', ...sources].every((path) => changedAt(path) < builtAt);
}
