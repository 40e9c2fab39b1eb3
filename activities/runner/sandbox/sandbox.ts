import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { afterAwake } from '../clock.ts';
import type { CommandEnd } from '../jobs.ts';
import { killProcesses, MARK } from '../processes.ts';
import type { Shell, ShellSpec } from '../shell.ts';
import { encode, onMessages } from '../wire.ts';
import type { Order, Report } from './messages.ts';

const START_MS = 60_000;
/** An executor that takes longer than this to kill a command is stuck, and its whole sandbox goes. */
const KILL_MS = 5000;

interface Command {
  onData: (data: Buffer) => void;
  onEnd: (end: CommandEnd) => void;
}

const holding = new Set<Sandbox>();

/** Whether the end of this runner's sandboxes would take a command's files or processes along. */
export function sandboxesHoldAnything(): boolean {
  return holding.size > 0;
}

/** The runner's end of one long-lived sandbox. */
export class Sandbox {
  /** Gives the variables that commands need inside. Rejects if the sandbox cannot start. */
  readonly ready: Promise<Record<string, string>>;
  readonly gone: Promise<void>;
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly commands = new Map<string, Command>();
  private readonly kills = new Map<string, () => void>();

  constructor([program, ...args]: [string, ...string[]]) {
    this.child = spawn(program, args, {
      // Without SHLVL, bash takes a socket on its input for a remote login, and runs the user's .bashrc.
      env: { PATH: process.env.PATH, SHLVL: '1', [MARK]: process.env[MARK] },
      detached: true,
    });
    let complaint = '';
    this.child.stderr.on('data', (data) => (complaint = `${complaint}${data}`.slice(-2000)));
    this.child.stdin.on('error', () => this.end());
    this.child.on('error', (error) => (complaint = error.message));
    this.gone = new Promise((resolve) => this.child.on('close', () => resolve()));
    void this.gone.then(() => this.loseCommands());

    const cancelDeadline = afterAwake(START_MS, () => this.end());
    this.ready = new Promise<Record<string, string>>((resolve, reject) => {
      onMessages<Report>(this.child.stdout, (report) =>
        report.type === 'ready' ? resolve(report.env) : this.receive(report),
      );
      void this.gone.then(() => reject(new Error(complaint.trim() || 'It ended without a word.')));
    }).finally(cancelDeadline);
  }

  start(spec: ShellSpec, ports: number[], onData: (data: Buffer) => void): Shell {
    const { mark } = spec;
    const ended = new Promise<CommandEnd>((onEnd) => this.commands.set(mark, { onData, onEnd }));
    this.send({ type: 'start', spec, ports });
    return {
      ended: ended.finally(() => this.commands.delete(mark)),
      write: (text) => this.send({ type: 'input', mark, text }),
      kill: () => this.kill(mark),
    };
  }

  private async loseCommands(): Promise<void> {
    holding.delete(this);
    for (const [mark, command] of this.commands) {
      // On macOS they outlive their sandbox's first process.
      await killProcesses(mark);
      command.onEnd({ status: 'lost' });
    }
  }

  private async kill(mark: string): Promise<void> {
    const cancelDeadline = afterAwake(KILL_MS, () => this.end());
    const killed = new Promise<void>((resolve) => this.kills.set(mark, resolve));
    this.send({ type: 'kill', mark });
    // On macOS the executor cannot list processes, so the runner looks for strays too.
    await Promise.all([Promise.race([killed, this.gone]), killProcesses(mark)]);
    this.kills.delete(mark);
    cancelDeadline();
  }

  private receive(report: Exclude<Report, { type: 'ready' }>): void {
    const command = this.commands.get(report.mark);
    if (report.type === 'data') command?.onData(Buffer.from(report.base64, 'base64'));
    else if (report.type === 'killed') this.kills.get(report.mark)?.();
    else {
      if (report.holdsAnything) holding.add(this);
      if (report.holdsAnything === false) holding.delete(this);
      command?.onEnd(report.end);
    }
  }

  private send(order: Order): void {
    this.child.stdin.write(encode(order));
  }

  private end(): void {
    this.child.kill('SIGKILL');
  }
}
