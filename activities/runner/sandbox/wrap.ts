import { existsSync, mkdirSync, openSync, realpathSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { totalmem } from 'node:os';
import { getDefaultWritePaths, SandboxManager, type FilesystemConfig } from '@anthropic-ai/sandbox-runtime';
import { BelayError } from '../../system/errors.ts';
import { sha256 } from '../../system/hash.ts';
import { packageFile } from '../../system/home.ts';
import { shellQuote } from '../../system/shell-quote.ts';
import type { Furnishing } from './environment.ts';
import { prepareHome } from './home.ts';
import { boundSockets, isUnder, PROGRAM_FOLDERS, SOCKET_FOLDERS } from './host-sockets.ts';
import { withMount } from './mount.ts';
import { closeLocalPorts } from './network.ts';
import type { FileRules, SandboxPolicy } from './policy.ts';

/** Stands in the proxy's user name until a command's own id replaces it. */
export const NO_COMMAND = 'executor-';

/** Where the library's proxy listens inside a Linux sandbox. */
const INNER_PROXY_PORT = 3128;
const LONGEST_TEMP_PATH = 50;
const MAX_PROCESSES = 8192;
const MEMORY_SHARE = 0.75;

/** Open folders, by their inode numbers. */
const held = new Map<number, number>();

/**
 * Makes the folders that a sandbox mounts, and returns what identifies them. A sandbox holds on to the
 * folders that it started with, so one that was deleted and made again calls for a new sandbox.
 */
export function prepareFolders(files: FileRules): number[] {
  if (!existsSync(files.root)) throw new BelayError(`The folder ${files.root} does not exist.`);
  const unusable = [files.root, files.temp].find((path) => /[*?[\]]/.test(path));
  if (unusable) {
    throw new BelayError(`The sandbox cannot use ${unusable}, since it has one of * ? [ ] in it. Rename it.`);
  }
  // The library would protect a missing path with a device file, which `git add -A` trips over.
  for (const folder of [files.temp, files.cache, ...files.protected]) {
    if (!existsSync(folder)) mkdirSync(folder, { recursive: true });
  }
  return [files.root, files.temp, files.cache].map((folder) => {
    // Holding the folder open keeps its number from being given to its successor.
    const { ino } = statSync(folder);
    if (!held.has(ino)) held.set(ino, openSync(folder, 'r'));
    return ino;
  });
}

/** The command that starts the executor in a new sandbox. */
export async function wrapExecutor({ files, network }: SandboxPolicy): Promise<[string, ...string[]]> {
  const { cache, userHome, home, credentials, seeds, mount } = files;
  process.env.CLAUDE_CODE_TMPDIR = files.temp;
  const { temp, link } = shortTemp(files.temp);
  const furnishing: Furnishing = { temp, cache, userHome, home, credentials, seeds };
  const argv = [process.execPath, packageFile('dist/executor.js'), JSON.stringify(furnishing)];
  const script = [...limits(), ...link, argv.map(shellQuote).join(' ')].join('\n');
  const config = { filesystem: filesystemConfig(files) };
  const line = await SandboxManager.wrapWithSandbox(script, 'bash', config, undefined, {
    commandId: NO_COMMAND,
  });
  if (mount) return ['env', ...withMount(line, { ...files, root: real(files.root) }, mount)];
  // With `exec`, the runner is the sandbox's parent, and its death ends the sandbox.
  return [
    'bash',
    '-c',
    `exec ${process.platform === 'darwin' ? closeLocalPorts(line, network.closedPorts) : line}`,
  ];
}

/** Programs put unix sockets in the temp folder, and a socket's path holds about 100 bytes. `link` is run inside. */
function shortTemp(temp: string): { temp: string; link: string[] } {
  if (temp.length <= LONGEST_TEMP_PATH) return { temp, link: [] };
  // On Linux, /tmp is the sandbox's own. On macOS the sandbox cannot write there.
  if (process.platform === 'linux')
    return { temp: '/tmp/belay-tmp', link: [`ln -s ${shellQuote(temp)} /tmp/belay-tmp`] };
  const short = `/tmp/belay-tmp-${sha256(temp).slice(0, 12)}`;
  rmSync(short, { force: true });
  symlinkSync(temp, short);
  return { temp: short, link: [] };
}

function filesystemConfig(files: FileRules): FilesystemConfig {
  const own = [process.execPath, packageFile('dist'), packageFile('package.json')];
  const home = prepareHome(
    files,
    process.platform === 'linux' ? INNER_PROXY_PORT : (SandboxManager.getProxyPort() ?? 0),
  );
  // The library opens some folders that belong to another program.
  const unasked = getDefaultWritePaths().filter((path) => !path.startsWith('/dev/') && existsSync(path));
  const config = {
    denyRead: [...files.hidden, ...home.hidden],
    allowRead: [files.root, ...files.readable, ...home.readable, ...own].filter(existsSync).map(real),
    allowWrite: files.writable.map(real),
    denyWrite: [...files.protected, ...unasked.filter((path) => !isUnder(path, files.writable))],
  };
  if (process.platform !== 'linux') return config;
  const hidden = [...SOCKET_FOLDERS, ...config.denyRead];
  const exposed = (path: string) => !isUnder(path, hidden) || isUnder(path, config.allowRead);
  const sockets = boundSockets().filter((path) => exposed(path) && !isUnder(path, config.allowWrite));
  const proxy = SandboxManager.getLinuxHttpSocketPath() ?? [];
  return {
    ...config,
    denyRead: [...hidden, ...sockets],
    allowRead: config.allowRead.concat(PROGRAM_FOLDERS, proxy),
  };
}

/** Where a lower limit is already set, `ulimit` fails and that one stays. */
function limits(): string[] {
  const processes = `ulimit -u ${MAX_PROCESSES} 2>/dev/null`;
  if (process.platform !== 'linux') return [processes];
  const memory = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  return [
    processes,
    // A soft limit, because sanitizers reserve terabytes that they never use and must be able to lift it.
    `ulimit -S -d ${Math.floor((memory * MEMORY_SHARE) / 1024)} 2>/dev/null`,
    // When memory runs out, the kernel should pick a command and not the user's editor.
    '{ echo 500 > /proc/self/oom_score_adj; } 2>/dev/null',
  ];
}

function real(path: string): string {
  return existsSync(path) ? realpathSync(path) : path;
}
