import { existsSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { identify, isAlive } from '../system/process.ts';
import { killProcesses } from './processes.ts';
import type { RunnerPaths } from './wire.ts';

/** Notes a running shell, which could shed its mark with `exec env -i`. Returns the way to forget it. */
export function noteShell(paths: RunnerPaths, pid: number): () => void {
  const file = join(paths.folder, `shell-${pid}`);
  try {
    writeFileSync(file, identify(pid)?.started ?? '');
  } catch {
    // The shell is already running, and a full disk must not leave it unsupervised.
  }
  return () => rmSync(file, { force: true });
}

/** Kills every process that a runner in this place has started, and removes its sockets. */
export async function clearLeftovers(paths: RunnerPaths): Promise<void> {
  for (const name of existsSync(paths.folder) ? readdirSync(paths.folder) : []) {
    if (!name.startsWith('shell-')) continue;
    const file = join(paths.folder, name);
    const shell = { pid: Number(name.slice('shell-'.length)), started: readFileSync(file, 'utf8') };
    if (isAlive(shell)) await killProcesses(paths.mark, shell.pid);
    rmSync(file, { force: true });
  }
  await killProcesses(paths.mark);
  await rm(paths.sockets, { recursive: true, force: true });
}
