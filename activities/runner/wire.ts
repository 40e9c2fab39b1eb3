import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { VERSION } from '../../workflows/protocol/version.ts';
import { sha256 } from '../system/hash.ts';
import type { Home } from '../system/home.ts';
import type { Job, Output, Service } from './jobs.ts';

/** Where one runner keeps its things. */
export interface RunnerPaths {
  /** Of the protocol. Each has a runner of its own, so no runner is asked for what it does not understand. */
  version: number;
  folder: string;
  /** The jobs' records and output, which the runners of all versions share. */
  jobs: string;
  /** For its own socket and those of the sandbox's proxy. */
  sockets: string;
  socket: string;
  /** Marks every process that this runner, or an earlier one in its place, has started. */
  mark: string;
}

export function runnerPaths(home: Home, name: string, version = VERSION): RunnerPaths {
  const shared = join(home.runners, encodeURIComponent(name).replace(/^\.|^$/, '%2E'));
  const folder = version === 1 ? shared : join(shared, `v${version}`);
  const mark = sha256(folder).slice(0, 16);
  const sockets = join(home.sockets, mark);
  return { version, folder, jobs: join(shared, 'jobs'), sockets, socket: join(sockets, 'runner'), mark };
}

export function earlierRunnerPaths(home: Home, name: string): RunnerPaths[] {
  return Array.from({ length: VERSION - 1 }, (_, index) => runnerPaths(home, name, index + 1));
}

/**
 * A connection carries one request, as a line of JSON. Any request can safely be sent again.
 * A runner of an earlier version still gets those about the jobs that it is doing, so their fields keep their meaning.
 */
export type Request =
  | { type: 'run'; key: string; job: Job; secrets: string[]; stop: boolean; streamFrom?: number }
  | { type: 'recall'; key: string }
  | { type: 'watch'; key: string; from: number; waitMs: number }
  | { type: 'kill'; key: string }
  | { type: 'kill-all'; owner?: string }
  | { type: 'ping' }
  /** No job is expected soon. */
  | { type: 'rest' }
  | ({ type: 'consult' } & Consultation);

export interface Consultation {
  service: Service;
  question: unknown;
  /** A service that takes longer has hung, and is killed. */
  timeoutMs: number;
  /** Whether to start the service if it is not running. */
  start: boolean;
}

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
