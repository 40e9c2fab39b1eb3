import { existsSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { identify, isAlive } from '../system/process.ts';
import { removeSpecialFiles } from '../system/special-files.ts';
import type { CommandJob } from './jobs.ts';
import { killProcesses } from './processes.ts';
import { idOf } from './records.ts';
import type { RunnerPaths } from './wire.ts';

/** The mark of a command's processes. Its start tells `killLeftBy` whose they are, long after the command has ended. */
export function markFor(paths: RunnerPaths, key: string, { owner = '', lasting }: CommandJob): string {
  return (lasting ? `${paths.mark}/lasting/` : familyOf(paths, owner)) + idOf(key);
}

/** Kills what the commands of the session `owner`, or of any, have left running. Lasting ones and services stay. */
export function killLeftBy(paths: RunnerPaths, owner?: string): Promise<void> {
  return killProcesses(familyOf(paths, owner));
}

function familyOf({ mark }: RunnerPaths, owner?: string): string {
  return `${mark}/sessions/${owner === undefined ? '' : `${idOf(owner)}/`}`;
}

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
  removeSpecialFiles(paths.sockets);
}
