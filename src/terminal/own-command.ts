// The process behind `!command`.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { hasCode } from '../../activities/system/errors.ts';
import type { Environment } from '../../activities/system/home.ts';
import { maskSecrets } from '../../activities/system/secrets.ts';
import { clipMiddle } from '../../workflows/protocol/text.ts';

/** Half from the start of the output, and half from its end. */
const CHARACTERS_KEPT = 12_000;
const KILL_AFTER_MS = 1000;
const FATAL_SIGNALS = ['SIGHUP', 'SIGINT', 'SIGTERM'] as const;

/** A command in the person's own shell. It has no terminal and no input, so it cannot take the screen or the keys. */
export class OwnCommand {
  readonly startedAt = Date.now();
  /** Says how it ended, unless it simply succeeded. */
  readonly ended: Promise<string | undefined>;
  readonly #child;
  #output = '';
  #omitted = 0;
  #isStopped = false;

  constructor(
    readonly text: string,
    cwd: string,
    env: Environment,
  ) {
    // One pipe keeps output and errors in their order. The person's shell may not know `2>&1`.
    const args = ['-c', 'exec "$0" -c "$1" 2>&1', env.SHELL || '/bin/sh', text];
    this.#child = spawn('/bin/sh', args, { cwd, env, detached: true, stdio: ['ignore', 'pipe', 'ignore'] });
    this.#child.stdout.setEncoding('utf8').on('data', (piece: string) => this.#keep(piece));
    this.ended = this.#awaitEnd();
  }

  get output(): string {
    return this.outputWithout([]);
  }

  /** The secrets are masked first, since the cut may fall inside one. */
  outputWithout(secrets: string[]): string {
    const gap = (omitted: number): string => `… ${omitted + this.#omitted} characters left out …`;
    return clipMiddle(maskSecrets(this.#output, secrets), CHARACTERS_KEPT, gap)
      .replaceAll('\r\n', '\n')
      .trimEnd();
  }

  /** Ends it, and all that it has started. */
  stop(): void {
    this.#isStopped = true;
    this.#signal('SIGINT');
    const timer = setTimeout(() => {
      this.#signal('SIGKILL');
      // A daemon that has left the group may still hold the pipe.
      this.#child.stdout.destroy();
    }, KILL_AFTER_MS);
    this.#child.once('close', () => clearTimeout(timer));
  }

  async #awaitEnd(): Promise<string | undefined> {
    // It is in a session of its own, so closing the terminal would not reach it.
    const kill = (): void => this.#signal('SIGKILL');
    const dieTogether = (signal: NodeJS.Signals): void => {
      kill();
      process.kill(process.pid, signal);
    };
    process.once('exit', kill);
    for (const signal of FATAL_SIGNALS) process.once(signal, dieTogether);
    try {
      const [status, signal] = (await once(this.#child, 'close')) as [number | null, string | null];
      if (this.#isStopped) return 'interrupted';
      return signal ? `ended by ${signal}` : status ? `exit status ${status}` : undefined;
    } finally {
      if (this.#isStopped) kill();
      process.off('exit', kill);
      for (const signal of FATAL_SIGNALS) process.off(signal, dieTogether);
    }
  }

  #keep(piece: string): void {
    const text = this.#output + piece;
    const excess = Math.max(0, text.length - 2 * CHARACTERS_KEPT);
    this.#omitted += excess;
    this.#output = text.slice(0, CHARACTERS_KEPT) + text.slice(CHARACTERS_KEPT + excess);
  }

  #signal(signal: NodeJS.Signals): void {
    try {
      if (this.#child.pid) process.kill(-this.#child.pid, signal);
    } catch (error) {
      if (!hasCode(error, 'ESRCH', 'EPERM')) throw error;
    }
  }
}
