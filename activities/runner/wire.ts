import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { BelayError, UsageError, hasCode, messageOf } from '../system/errors.ts';
import { sha256 } from '../system/hash.ts';
import type { Home } from '../system/home.ts';
import type { Job, Output } from './jobs.ts';

/** Where one runner keeps its things. */
export interface RunnerPaths {
  folder: string;
  /** For its own socket and those of the sandbox's proxy. */
  sockets: string;
  socket: string;
  /** Marks every process that this runner, or an earlier one in its place, has started. */
  mark: string;
}

export function runnerPaths(home: Home, name: string): RunnerPaths {
  const folder = join(home.runners, encodeURIComponent(name).replace(/^\.|^$/, '%2E'));
  const mark = sha256(folder).slice(0, 16);
  const sockets = join(home.sockets, mark);
  return { folder, sockets, socket: join(sockets, 'runner'), mark };
}

/** A connection carries one request, as a line of JSON. Any request can safely be sent again. */
export type Request =
  | { type: 'run'; key: string; job: Job; secrets: string[]; stop: boolean; streamFrom?: number }
  | { type: 'recall'; key: string }
  | { type: 'watch'; key: string; from: number; waitMs: number }
  | { type: 'kill'; key: string };

export type Reply =
  | ({ type: 'output' } & Output)
  | { type: 'result'; value?: unknown }
  | { type: 'error'; name: string; message: string };

export function encode(message: unknown): string {
  return `${JSON.stringify(message)}\n`;
}

/** Calls `onMessage` for each line. A line that is not JSON, such as a dying writer's last, ends the stream. */
export function onMessages<Message>(input: Readable, onMessage: (message: Message) => void): void {
  createInterface({ input })
    .on('error', () => input.destroy())
    .on('line', (line) => {
      try {
        onMessage(JSON.parse(line) as Message);
      } catch {
        input.destroy();
      }
    });
}

export function describeError(error: unknown): { name: string; message: string } {
  if (hasCode(error, 'ENOSPC', 'EDQUOT')) {
    const message = `The disk is full (${messageOf(error)}). Free some space, then try again.`;
    return { name: 'BelayError', message };
  }
  const kind = [UsageError, BelayError].find((type) => error instanceof type) ?? Error;
  return { name: new kind().name, message: messageOf(error) };
}

export function reviveError({ name, message }: { name: string; message: string }): Error {
  if (name === 'UsageError') return new UsageError(message);
  return name === 'BelayError' ? new BelayError(message) : new Error(message);
}
