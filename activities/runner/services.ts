import { randomUUID } from 'node:crypto';
import { PassThrough } from 'node:stream';
import { createInterface } from 'node:readline';
import { messageOf } from '../system/errors.ts';
import { sha256 } from '../system/hash.ts';
import { inTurn } from '../system/in-turn.ts';
import { afterAwake } from './clock.ts';
import { openShell } from './command.ts';
import type { Service, ServiceReply } from './jobs.ts';
import type { Shell } from './shell.ts';
import { encode, type Consultation, type RunnerPaths } from './wire.ts';

/** How much of what a service printed, besides its answers, explains its end. */
const COMPLAINT_CHARACTERS = 1000;
/** A service that prints a longer line has gone wrong, and must not take the runner's memory with it. */
const LONGEST_ANSWER_BYTES = 64 * 2 ** 20;

/** A runner's services. Each starts at its first question, gets one question at a time, and ends when idle. */
export class Services {
  private readonly running = new Map<string, RunningService>();

  constructor(private readonly paths: RunnerPaths) {}

  async consult({ service, question, timeoutMs, start }: Consultation): Promise<ServiceReply> {
    // Other file rules are another view of the disk, so they need another process.
    const id = sha256(JSON.stringify([service.command, service.cwd, service.sandbox?.files])).slice(0, 16);
    return inTurn(`service ${id}`, async () => {
      if (!this.running.get(id)?.canAnswer) {
        if (!start) return { status: 'not-running' };
        // A mark of its own, since the search for what the earlier one has left may still be going on.
        const mark = `${this.paths.mark}/service-${randomUUID()}`;
        this.running.set(id, new RunningService(service, this.paths, mark));
      }
      return (this.running.get(id) as RunningService).ask(question, timeoutMs);
    });
  }
}

class RunningService {
  /** False from the moment at which it begins to end. */
  canAnswer = true;
  private readonly shell: Promise<Shell>;
  /** Settles once all of its processes have gone. */
  private readonly ended: Promise<ServiceReply>;
  private readonly output = new PassThrough();
  private unreadBytes = 0;
  private complaint = '';
  private onAnswer: (reply: ServiceReply) => void = () => {};
  private cancelTimer = (): void => {};

  constructor(
    private readonly service: Service,
    paths: RunnerPaths,
    mark: string,
  ) {
    const { command, cwd, env, sandbox } = service;
    createInterface({ input: this.output }).on('line', (line) => this.takeLine(line));
    this.shell = openShell({ command, cwd, env, mark, keepsInput: true }, sandbox, {
      paths,
      signal: new AbortController().signal,
      refusedHosts: new Set(),
      reachedHosts: new Set(),
      onData: (data) => this.takeOutput(data),
    });
    this.ended = this.waitForEnd()
      .catch(messageOf)
      .then((problem) => ({ status: 'failed', problem }) as const)
      .finally(() => {
        this.canAnswer = false;
        this.cancelTimer();
      });
  }

  async ask(question: unknown, timeoutMs: number): Promise<ServiceReply> {
    this.killAfter(timeoutMs, 'It did not answer in time.');
    const answered = new Promise<ServiceReply>((resolve) => (this.onAnswer = resolve));
    this.withShell((shell) => shell.write(encode(question)));
    const reply = await Promise.race([answered, this.ended]);
    if (reply.status === 'answered') this.killAfter(this.service.idleMs, 'It was idle.');
    return reply;
  }

  private async waitForEnd(): Promise<string> {
    const shell = await this.shell;
    const end = await shell.ended;
    this.canAnswer = false;
    await shell.kill();
    return end.status === 'not-started' ? end.problem : this.complaint.trim() || 'It ended without a word.';
  }

  private takeOutput(data: Buffer): void {
    this.unreadBytes += data.length;
    if (this.unreadBytes <= LONGEST_ANSWER_BYTES) this.output.write(data);
    else this.kill('Its answer was too long.');
  }

  private takeLine(line: string): void {
    this.unreadBytes = 0;
    try {
      this.onAnswer({ status: 'answered', answer: JSON.parse(line) });
    } catch {
      this.complaint = `${this.complaint}\n${line}`.slice(-COMPLAINT_CHARACTERS);
    }
  }

  private killAfter(ms: number, why: string): void {
    this.cancelTimer();
    this.cancelTimer = afterAwake(ms, () => this.kill(why));
  }

  private kill(why: string): void {
    if (!this.canAnswer) return;
    this.canAnswer = false;
    this.complaint = why;
    this.withShell((shell) => void shell.kill());
  }

  /** A failure to start is reported by `ended`. */
  private withShell(use: (shell: Shell) => void): void {
    this.shell.then(use, () => {});
  }
}
