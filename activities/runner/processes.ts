import { execFileSync } from 'node:child_process';
import { readFileSync, readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

/**
 * Every process that a runner starts inherits this variable. It finds the ones that have left both their
 * parent and their process group, as daemons do. Its value is a path, so that a prefix selects a family.
 */
export const MARK = 'BELAY_JOB';

interface Process {
  pid: number;
  parent: number;
  group: number;
  environment: string;
}

/** The other processes whose mark starts with `mark` or that are in `group`, with all their descendants. */
export function findProcesses(mark: string, group?: number): number[] {
  const all = (process.platform === 'linux' ? listFromProc() : listFromPs()).filter(
    ({ pid }) => pid !== process.pid,
  );
  const roots = all.filter((one) => one.group === group || one.environment.includes(`${MARK}=${mark}`));
  const found = new Set(roots.map(({ pid }) => pid));
  for (const pid of found) {
    for (const one of all) if (one.parent === pid || one.group === pid) found.add(one.pid);
  }
  return [...found];
}

/** Kills what `findProcesses` finds, and again, since a process can fork between the look and the kill. */
export async function killProcesses(mark: string, group?: number): Promise<void> {
  // Frozen first, so that a flood of output ends at once and parents are still there to be followed.
  if (group) orNothing(() => process.kill(-group, 'SIGSTOP'));
  // The bound is for a process that cannot be killed: another user's, or one stuck on a dead disk.
  for (let round = 0; round < 50; round++) {
    const pids = findProcesses(mark, group);
    if (group) orNothing(() => process.kill(-group, 'SIGKILL'));
    if (pids.length === 0) return;
    for (const pid of pids) orNothing(() => process.kill(pid, 'SIGKILL'));
    await sleep(10);
  }
}

function listFromProc(): Process[] {
  const read = (path: string) => orNothing(() => readFileSync(path, 'latin1')) ?? '';
  return readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .flatMap((pid) => {
      const stat = read(`/proc/${pid}/stat`);
      const [state, parent, group] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
      if (!state || state === 'Z') return [];
      const environment = read(`/proc/${pid}/environ`);
      return { pid: Number(pid), parent: Number(parent), group: Number(group), environment };
    });
}

function listFromPs(): Process[] {
  const args = ['-axEww', '-o', 'pid=,ppid=,pgid=,state=,command='];
  const options = { encoding: 'latin1', env: {}, maxBuffer: Infinity } as const;
  // Inside a macOS sandbox, ps cannot run.
  const table = orNothing(() => execFileSync('/bin/ps', args, options)) ?? '';
  return [...table.matchAll(/^ *(\d+) +(\d+) +(\d+) +[^Z ](.*)$/gm)].map(
    ([, pid, parent, group, environment = '']) => ({
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
      environment,
    }),
  );
}

/** Any process may have ended since it was listed, or belong to someone else. */
function orNothing<T>(attempt: () => T): T | undefined {
  try {
    return attempt();
  } catch {
    return undefined;
  }
}
