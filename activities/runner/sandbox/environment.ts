import { existsSync, mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Environment } from '../../system/home.ts';
import type { FileRules } from './policy.ts';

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
  GRADLE_USER_HOME: 'gradle',
};

/** What a tool would no longer find once its folder has moved: a link in the cache, and the user's own. */
const LINKS = {
  'cargo/config.toml': '.cargo/config.toml',
  'ms-playwright': '.cache/ms-playwright',
  Cypress: '.cache/Cypress',
};

/** The variables by which the sandbox library leads programs to its proxy. */
const FROM_LIBRARY = /PROXY|^(SANDBOX_RUNTIME|GIT_SSH_COMMAND|GIT_CONFIG_PARAMETERS|JAVA_TOOL_OPTIONS)$/i;

/** Programs put unix sockets in the temp folder, and a socket's path holds about 100 bytes. */
const LONGEST_TEMP_PATH = 60;
const SHORT_TEMP = '/tmp/.belay-tmp';

/**
 * Prepares the private folders, and returns the variables that lead commands to them. It runs inside the
 * sandbox, because earlier commands may have left symlinks in those folders.
 */
export function furnish(
  { temp, cache, userHome }: Pick<FileRules, 'temp' | 'cache' | 'userHome'>,
  own: Environment,
): Record<string, string> {
  for (const [link, target] of Object.entries(LINKS)) {
    const [from, to] = [join(cache, link), join(userHome, target)];
    if (existsSync(to) && !existsSync(from)) makeLink(from, to);
  }
  // On Linux, /tmp is the sandbox's own.
  const shorten = process.platform === 'linux' && temp.length > LONGEST_TEMP_PATH;
  if (shorten) makeLink(SHORT_TEMP, temp);
  const proxy = Object.entries(own).filter(([name]) => FROM_LIBRARY.test(name)) as [string, string][];
  return {
    // With an empty cache npm would look for its own updates, and every `npm test` would be refused a host.
    npm_config_update_notifier: 'false',
    ...Object.fromEntries(proxy),
    ...Object.fromEntries(Object.entries(CACHES).map(([name, folder]) => [name, join(cache, folder)])),
    TMPDIR: shorten ? SHORT_TEMP : temp,
  };
}

function makeLink(from: string, to: string): void {
  mkdirSync(dirname(from), { recursive: true });
  rmSync(from, { force: true });
  symlinkSync(to, from);
}
