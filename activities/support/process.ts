import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { hasCode } from './errors.ts';

/** Names one process for good. A pid alone does not, because the system reuses it. */
export interface ProcessIdentity {
  pid: number;
  /** When it started, in a form that is only good for comparing. */
  started: string;
}

/** The identity of the process that has this pid now, or undefined if it has ended (a zombie has). */
export function identify(pid: number): ProcessIdentity | undefined {
  const started = process.platform === 'linux' ? startFromProc(pid) : startFromPs(pid);
  return started === undefined ? undefined : { pid, started };
}

export function isAlive(identity: ProcessIdentity): boolean {
  return identify(identity.pid)?.started === identity.started;
}

/** Signals the process, unless it has ended: its pid may be a stranger's by now. */
export function signalIfAlive(identity: ProcessIdentity, signal: NodeJS.Signals): void {
  try {
    if (isAlive(identity)) process.kill(identity.pid, signal);
  } catch (error) {
    if (!hasCode(error, 'ESRCH')) throw error;
  }
}

function startFromProc(pid: number): string | undefined {
  let stat: string;
  try {
    stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ESRCH')) return undefined;
    throw error;
  }
  // See proc_pid_stat(5). The name before these fields may itself hold spaces and brackets.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const [state, threads, ticksSinceBoot] = [fields[0], fields[17], fields[19]];
  // The first thread turns zombie while the others may still hold the process's files and ports.
  if ((state === 'Z' || state === 'X') && Number(threads) <= 1) return undefined;
  return `${readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim()}/${ticksSinceBoot}`;
}

function startFromPs(pid: number): string | undefined {
  const { stdout, error } = spawnSync('/bin/ps', ['-o', 'state=,lstart=', '-p', String(pid)], {
    encoding: 'utf8',
    env: { LC_ALL: 'C', TZ: 'UTC' },
  });
  if (error) throw error;
  return /^[^Z\s]\S*\s+(.+)$/.exec(stdout.trim())?.[1];
}
