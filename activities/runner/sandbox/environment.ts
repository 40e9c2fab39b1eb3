import { existsSync, mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Environment } from '../../system/home.ts';
import type { FileRules } from './policy.ts';
import { plantSeed } from './seeds.ts';

export type Furnishing = Pick<FileRules, 'temp' | 'cache' | 'userHome' | 'home' | 'credentials' | 'seeds'>;

/** Where each tool keeps its downloads, since the user's own caches are read-only. */
const CACHES = {
  XDG_CACHE_HOME: '.',
  npm_config_cache: 'npm',
  PNPM_HOME: 'pnpm',
  YARN_CACHE_FOLDER: 'yarn',
  YARN_GLOBAL_FOLDER: 'yarn-global',
  BUN_INSTALL_CACHE_DIR: 'bun',
  PIP_CACHE_DIR: 'pip',
  UV_CACHE_DIR: 'uv',
  CARGO_HOME: 'cargo',
  GOCACHE: 'go-build',
  GOMODCACHE: 'go-mod',
  GOPATH: 'go',
  GRADLE_USER_HOME: 'gradle',
};

/** What a tool would no longer find once its folder has moved: a link in the cache, and the user's own. */
const LINKS = {
  'cargo/credentials.toml': '.cargo/credentials.toml',
  'gradle/jdks': '.gradle/jdks',
  'ms-playwright': '.cache/ms-playwright',
  'pypoetry/virtualenvs': '.cache/pypoetry/virtualenvs',
  Cypress: '.cache/Cypress',
  puppeteer: '.cache/puppeteer',
};

/** The same for settings, which lead to the commands' home. */
const SETTINGS = ['cargo/config.toml', 'gradle/gradle.properties', 'gradle/init.gradle'];

/** The variables by which the sandbox library leads programs to its proxy. */
const FROM_LIBRARY = /PROXY|^(SANDBOX_RUNTIME|GIT_SSH_COMMAND|GIT_CONFIG_PARAMETERS|JAVA_TOOL_OPTIONS)$/i;

/**
 * Prepares the private folders, and returns the variables that lead commands to them. It runs inside the
 * sandbox, because earlier commands may have left symlinks in those folders.
 */
export function furnish(files: Furnishing, own: Environment): Record<string, string> {
  const { temp, cache, userHome, home, credentials } = files;
  for (const seed of files.seeds) plantSeed(seed, cache);
  const links = Object.entries(LINKS).map(([link, target]) => [link, join(userHome, target)]);
  if (!credentials) links.push(...SETTINGS.map((path) => [path, join(home, `.${path}`)]));
  for (const [link = '', target = ''] of links) {
    if (existsSync(target) && !existsSync(join(cache, link))) makeLink(join(cache, link), target);
  }
  mkdirSync(join(cache, 'maven/repository'), { recursive: true });
  const proxy = Object.entries(own).filter(([name]) => FROM_LIBRARY.test(name)) as [string, string][];
  return {
    // With an empty cache npm would look for its own updates at every `npm test`.
    npm_config_update_notifier: 'false',
    ...Object.fromEntries(proxy),
    ...Object.fromEntries(Object.entries(CACHES).map(([name, folder]) => [name, join(cache, folder)])),
    HOME: home,
    XDG_CONFIG_HOME: join(home, '.config'),
    // Java asks the system for the home and the temp folder, not the environment.
    JAVA_TOOL_OPTIONS:
      `${own.JAVA_TOOL_OPTIONS ?? ''} "-Duser.home=${home}" "-Djava.io.tmpdir=${temp}"`.trim(),
    TMPDIR: temp,
  };
}

function makeLink(from: string, to: string): void {
  mkdirSync(dirname(from), { recursive: true });
  rmSync(from, { force: true });
  symlinkSync(to, from);
}
