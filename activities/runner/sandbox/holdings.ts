import { readdirSync } from 'node:fs';
import { SOCKET_FOLDERS } from './host-sockets.ts';

/**
 * Runs inside a new sandbox. Returns the way to ask whether commands have left anything that would end with it: a process,
 * even one that has shed its mark, or a file in its own /tmp. Only on Linux does a sandbox have either to itself.
 */
export function watchHoldings(): () => boolean {
  if (process.platform !== 'linux') return () => false;
  const own = new Set(holdings());
  return () => holdings().some((path) => !own.has(path));
}

function holdings(): string[] {
  return ['/proc', ...SOCKET_FOLDERS].flatMap((folder) => {
    try {
      return readdirSync(folder).map((name) => `${folder}/${name}`);
    } catch {
      return []; // The system has no such folder, or a command has closed it.
    }
  });
}
