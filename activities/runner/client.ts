import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import type { Socket } from 'node:net';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { BelayError, reviveError } from '../system/errors.ts';
import { giveUpSignal } from '../system/give-up.ts';
import type { Home } from '../system/home.ts';
import { isAlive, signalIfAlive } from '../system/process.ts';
import { connect, exchange, tell, watchRunner } from './connect.ts';
import { connectIfDoing } from './earlier.ts';
import type {
  ChangesJob,
  ChangesResult,
  CommandJob,
  CommandResult,
  Job,
  OperationResult,
  ServiceReply,
} from './jobs.ts';
import { clearLeftovers } from './leftovers.ts';
import type { Operations } from './operations.ts';
import { liveOwner } from './owner.ts';
import {
  earlierRunnerPaths,
  runnerPaths,
  type Consultation,
  type Reply,
  type Request,
  type RunnerPaths,
} from './wire.ts';

export interface RunOptions {
  /** A person's stop. It kills the job, or keeps it from ever starting. Never pass a worker's shutdown. */
  signal?: AbortSignal;
  /** Gets the output as it comes, from its beginning. */
  onOutput?: (text: string) => void;
  /** Values to mask in the output. */
  secrets?: string[];
}

export interface WatchOptions {
  /** How long to wait for the job to end. */
  waitMs?: number;
  /** The `next` of an earlier result. */
  from?: number;
  /** Ends the wait, not the job. */
  signal?: AbortSignal;
}

const IDLE_MS = 60_000;
const MAX_RUNNER_DEATHS = 10;
const SHUTDOWN_POLL_MS = 10;
const SHUTDOWN_GRACE_POLLS = 500;

/** The client of the workspace `name`'s runner. It holds no state, and starts the runner when needed. */
export function runnerFor(home: Home, name: string, idleMs = IDLE_MS): Runner {
  return new Runner(runnerPaths(home, name), earlierRunnerPaths(home, name), idleMs);
}

export class Runner {
  constructor(
    private readonly paths: RunnerPaths,
    private readonly earlier: RunnerPaths[],
    private readonly idleMs: number,
  ) {}

  /** Does the job once. Every call with the same key gets that one job's result. */
  run(key: string, job: CommandJob, options?: RunOptions): Promise<CommandResult>;
  run(key: string, job: ChangesJob, options?: RunOptions): Promise<ChangesResult>;
  run(key: string, job: Job, { signal, onOutput, secrets = [] }: RunOptions = {}): Promise<unknown> {
    let streamFrom = onOutput && 0;
    return this.ask(
      () => ({ type: 'run', key, job, secrets, streamFrom, stop: signal?.aborted ?? false }),
      signal,
      ({ output, next }) => {
        streamFrom = next;
        onOutput?.(output);
      },
    );
  }

  /**
   * The result of the changes made under `key`, if any were begun. A retry asks this before it works an
   * edit out again, since the file may already hold it.
   */
  recallChanges(key: string): Promise<ChangesResult | undefined> {
    return this.ask(() => ({ type: 'recall', key }));
  }

  /** Runs an operation until it has succeeded once under `key`. A failure is thrown and not recorded. */
  async operate<Name extends keyof Operations>(
    key: string,
    name: Name,
    ...args: Parameters<Operations[Name]>
  ): Promise<Awaited<ReturnType<Operations[Name]>>> {
    const job: Job = { kind: 'operation', name, args: args.map((value: unknown) => ({ value })) };
    const signal = giveUpSignal();
    const result = await this.ask<OperationResult>(
      () => ({ type: 'run', key, job, secrets: [], stop: signal?.aborted ?? false }),
      signal,
    );
    return result.value as Awaited<ReturnType<Operations[Name]>>;
  }

  /** Puts a question to a service. If `signal` aborts, the answer is not waited for. */
  async consult(consultation: Consultation, signal: AbortSignal): Promise<ServiceReply> {
    signal.throwIfAborted();
    const reply = this.ask<ServiceReply>(() => ({ type: 'consult', ...consultation }));
    return Promise.race([reply, once(signal, 'abort').then(() => Promise.reject(signal.reason as Error))]);
  }

  /** A command's status and its output from `from` on. Undefined for a key that was never run. */
  watch(
    key: string,
    { waitMs = 0, from = 0, signal }: WatchOptions = {},
  ): Promise<CommandResult | undefined> {
    return this.ask(() => ({ type: 'watch', key, from, waitMs: signal?.aborted ? 0 : waitMs }), signal);
  }

  /** Stops a command and gives its result. Undefined for a key that was never run. */
  kill(key: string): Promise<CommandResult | undefined> {
    return this.ask(() => ({ type: 'kill', key }));
  }

  /**
   * Stops the commands of the session `owner`, or those of any, and what they have left running. An earlier runner may
   * not know whose its jobs are.
   */
  async killAll(owner?: string): Promise<void> {
    await Promise.all([this.ask(() => ({ type: 'kill-all', owner })), ...this.earlier.map(shutDown)]);
  }

  /** Lets the runner end soon, unless it has work by then. The next job starts another. */
  async rest(): Promise<void> {
    await tell(this.paths, { type: 'rest' });
  }

  /** Ends every job, whatever they left running, and the runner. Results stay. */
  async shutdown(): Promise<void> {
    await Promise.all([this.paths, ...this.earlier].map(shutDown));
  }

  /** Shuts down, and forgets every key. */
  async remove(): Promise<void> {
    await this.shutdown();
    await rm(dirname(this.paths.jobs), { recursive: true, force: true });
  }

  private async connectFor(request: Request): Promise<Socket> {
    const earlier = 'key' in request ? await connectIfDoing(this.earlier, request.key) : undefined;
    return earlier ?? connect(this.paths, this.idleMs);
  }

  /** Sends the request until it is answered: anew when the runner dies or freezes, and when `signal` changes it. */
  private async ask<Value>(
    request: () => Request,
    signal?: AbortSignal,
    onOutput?: (reply: Reply & { type: 'output' }) => void,
  ): Promise<Value> {
    for (let deaths = 0; deaths <= MAX_RUNNER_DEATHS; deaths++) {
      const reply = await this.connectFor(request())
        .then((socket) => exchange(socket, request(), signal, onOutput))
        .finally(watchRunner(this.paths));
      if (reply?.type === 'error') throw reviveError(reply);
      if (reply?.type === 'result') return reply.value as Value;
    }
    throw new BelayError(
      'The runner keeps dying. Check whether the machine is out of memory, then try again.',
    );
  }
}

async function shutDown(paths: RunnerPaths): Promise<void> {
  const owner = await liveOwner(paths.folder);
  if (owner) signalIfAlive(owner, 'SIGTERM');
  for (let polls = 0; owner && isAlive(owner); polls++) {
    if (polls === SHUTDOWN_GRACE_POLLS) signalIfAlive(owner, 'SIGKILL');
    await sleep(SHUTDOWN_POLL_MS);
  }
  // A runner that ends in good order takes its sockets along, and one that follows clears up for itself.
  if (existsSync(paths.sockets) && !(await liveOwner(paths.folder))) await clearLeftovers(paths);
}
