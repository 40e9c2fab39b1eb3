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
  const started = inspect(pid)?.started;
  return started === undefined ? undefined : { pid, started };
}

/** Whether a signal such as SIGSTOP has stopped the process. */
export function isFrozen(identity: ProcessIdentity): boolean {
  const found = inspect(identity.pid);
  return found?.started === identity.started && found.state === 'T';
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

interface Inspection {
  /** The letter that `ps` shows. */
  state?: string;
  started: string;
}

function inspect(pid: number): Inspection | undefined {
  return process.platform === 'linux' ? inspectByProc(pid) : inspectByPs(pid);
}

function inspectByProc(pid: number): Inspection | undefined {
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
  const boot = readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();
  return { state, started: `${boot}/${ticksSinceBoot}` };
}

function inspectByPs(pid: number): Inspection | undefined {
  const { stdout, error } = spawnSync('/bin/ps', ['-o', 'state=,lstart=', '-p', String(pid)], {
    encoding: 'utf8',
    env: { LC_ALL: 'C', TZ: 'UTC' },
  });
  if (error) throw error;
  const [, state, started] = /^([^Z\s])\S*\s+(.+)$/.exec(stdout.trim()) ?? [];
  return started === undefined ? undefined : { state, started };
}
