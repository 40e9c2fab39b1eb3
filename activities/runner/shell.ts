import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync, existsSync, readSync } from 'node:fs';
import { Socket } from 'node:net';
import { constants } from 'node:os';
import { hasCode, messageOf } from '../system/errors.ts';
import type { CommandEnd, CommandJob } from './jobs.ts';
import { MARK, killProcesses } from './processes.ts';
import { openInput, openPipe } from './stdio.ts';

export type ShellSpec = Pick<CommandJob, 'command' | 'cwd' | 'env' | 'stdin'> & {
  mark: string;
  /** Its input stays open for `write`. */
  keepsInput?: boolean;
};

/** A running bash, here or in a sandbox. */
export interface Shell {
  /** Settles when bash itself has ended and all that it wrote has been passed on. */
  ended: Promise<CommandEnd>;
  write(text: string): void;
  /** Kills it with all its descendants. */
  kill(): Promise<void>;
}

/** Linux takes at most 128 KiB in one argument. */
const MAX_COMMAND_BYTES = 128 * 1024 - 1;
/** The most that a pipe can hold. */
const PIPE_BYTES = 1024 * 1024;

/** Nobody is there to page, edit or answer. */
const UNATTENDED = {
  TERM: 'dumb',
  NO_COLOR: '1',
  PAGER: 'cat',
  GIT_PAGER: 'cat',
  EDITOR: 'false',
  VISUAL: 'false',
  GIT_EDITOR: 'true',
  GIT_SEQUENCE_EDITOR: 'true',
  GIT_TERMINAL_PROMPT: '0',
  SSH_ASKPASS_REQUIRE: 'never',
  DEBIAN_FRONTEND: 'noninteractive',
};

export function startShell(spec: ShellSpec, onData: (data: Buffer) => void): Shell & { pid?: number } {
  const problem = findProblem(spec);
  if (problem)
    return { ended: Promise.resolve({ status: 'not-started', problem }), write() {}, async kill() {} };

  const input = openInput(spec.stdin);
  const pipe = openPipe();
  let listening = true;
  // Reading goes on after the end, so that what the shell left running is not killed by a broken pipe.
  const reader = new Socket({ fd: pipe.read, writable: false }).on('data', (data) => {
    if (listening) onData(data);
  });
  let child: ChildProcess;
  try {
    child = spawn('bash', ['-c', spec.command], {
      cwd: spec.cwd,
      env: { ...spec.env, ...UNATTENDED, PWD: spec.cwd, [MARK]: spec.mark },
      stdio: [spec.keepsInput ? 'pipe' : input, pipe.write, pipe.write],
      detached: true,
    });
  } finally {
    closeSync(input);
    closeSync(pipe.write);
  }

  const ended = new Promise<CommandEnd>((resolve) => {
    child.on('error', (error) => {
      resolve({ status: 'not-started', problem: `bash could not be started: ${messageOf(error)}` });
    });
    // The pipe's end cannot be waited for: `sleep 60 &` holds it open.
    child.on('exit', (code, signal) => {
      if (!reader.destroyed) drain(pipe.read, onData);
      listening = false;
      resolve({ status: 'exited', code: signal ? 128 + constants.signals[signal] : Number(code) });
    });
  });
  // A write fails only if the program has ended, which `ended` reports.
  child.stdin?.on('error', () => {});
  return {
    pid: child.pid,
    ended,
    write: (text) => child.stdin?.write(text),
    kill: () => killProcesses(spec.mark, child.pid),
  };
}

function findProblem({ command, cwd }: ShellSpec): string | undefined {
  if (!existsSync(cwd)) return `The folder ${cwd} does not exist.`;
  if (command.includes('\0')) return 'The command holds a NUL character, which bash cannot take.';
  if (Buffer.byteLength(command) <= MAX_COMMAND_BYTES) return undefined;
  return 'The command is longer than 128 KiB. Put it in a file, and run that.';
}

function drain(fd: number, onData: (data: Buffer) => void): void {
  const buffer = Buffer.allocUnsafe(PIPE_BYTES);
  try {
    onData(buffer.subarray(0, readSync(fd, buffer)));
  } catch (error) {
    if (!hasCode(error, 'EAGAIN')) throw error;
  }
}
