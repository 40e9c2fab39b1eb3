import { existsSync, readFileSync } from 'node:fs';
import { sep } from 'node:path';

// Real work needs unix sockets (Python's multiprocessing does), and Linux cannot allow them by path. So the
// host's sockets are kept out of reach by hiding them: Docker's, an ssh-agent's, tmux's, the desktop's.

/** Where sockets are made. The sandbox gets empty folders of its own in their place. */
export const SOCKET_FOLDERS = ['/tmp', '/var/tmp', '/run'];

/** NixOS keeps its programs under /run. */
export const PROGRAM_FOLDERS = ['/run/current-system', '/run/wrappers'];

/** The paths of the sockets that are bound now. */
export function boundSockets(): string[] {
  const table = readFileSync('/proc/net/unix', 'utf8');
  const paths = [...table.matchAll(/^(?:\S+ +){7}(\/.*)$/gm)].map(([, path = '']) => path);
  return [...new Set(paths)].filter((path) => existsSync(path));
}

export function isUnder(path: string, folders: string[]): boolean {
  return folders.some((folder) => (path + sep).startsWith(folder + sep));
}
