import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from '@temporalio/common';
import { BelayError, messageOf } from '../../activities/system/errors.ts';
import { killIfFrozen } from '../../activities/system/freeze.ts';
import type { ProcessIdentity } from '../../activities/system/process.ts';
import { terminate, type Ending } from './processes.ts';

/** One life of a process that is kept alive. */
export interface Life {
  identity: ProcessIdentity;
  ended: Promise<Ending>;
  /** Does what remains for it to serve. */
  prepare(): Promise<void>;
  /** Resolves to true if it has answered. */
  ping(): Promise<boolean>;
}

/** This many failures in a row are a crash loop. */
const CRASH_LOOP = 3;
/** A kill counts for little, and only before the process serves: then it may be the system that kills it. */
const KILL_WEIGHT = 0.25;
const STEADY_MS = 10_000;
const MAX_BACKOFF_MS = 30_000;
const PATIENCE = { stoppedMs: 1500, silentMs: 60_000 };

/** Keeps one process alive: starts it again at once when it ends or freezes, and backs off only from a crash loop. */
export class Keeper<L extends Life> {
  /** The latest life, and the same again while it serves. */
  current?: L;
  serving?: L;
  /** Why it is in a crash loop, while it is. */
  problem?: string;

  private failures = 0;
  private stopped = false;
  private backoff = new AbortController();
  private readonly changes = new EventEmitter().setMaxListeners(0);
  private readonly running: Promise<void>;

  constructor(
    private readonly part: { name: string; graceMs: number; launch(): Promise<L> },
    private readonly log: Logger,
  ) {
    this.running = this.run();
  }

  /** Waits for it to serve. In a crash loop it gets one more try at once, and then the cause is thrown. */
  async ready(): Promise<L> {
    this.backoff.abort();
    while (!this.serving) {
      if (this.stopped) throw new BelayError('The engine is stopping.');
      await once(this.changes, 'change');
      if (this.problem) throw new BelayError(this.problem);
    }
    return this.serving;
  }

  /** Waits for it to serve, however long that takes. */
  async eventually(): Promise<L> {
    while (!this.serving) await once(this.changes, 'change');
    return this.serving;
  }

  async stop(): Promise<void> {
    this.stopped = true;
    this.backoff.abort();
    if (this.current) await terminate(this.current.identity, this.part.graceMs);
    await this.running;
  }

  private async run(): Promise<void> {
    while (!this.stopped) {
      const began = performance.now();
      const { killed, cause } = await this.live().catch((error: unknown) => ({
        killed: false,
        cause: messageOf(error),
      }));
      const served = this.serving !== undefined;
      if (served && (killed || performance.now() - began > STEADY_MS)) this.failures = 0;
      else this.failures += killed ? KILL_WEIGHT : 1;

      const looping = this.failures >= CRASH_LOOP;
      this.backoff = new AbortController();
      this.change(undefined, looping ? `The ${this.part.name} keeps failing. ${cause}` : undefined);
      if (this.stopped) return;
      this.log.warn(`The ${this.part.name} ended`, { cause });
      if (looping) {
        const delay = Math.min(MAX_BACKOFF_MS, 1000 * 2 ** (this.failures - CRASH_LOOP));
        await sleep(delay, undefined, { signal: this.backoff.signal }).catch(() => {});
      }
    }
  }

  private async live(): Promise<Ending> {
    const life = (this.current = await this.part.launch());
    const endWatch = killIfFrozen({ find: () => life.identity, ping: () => life.ping() }, PATIENCE);
    try {
      if (this.stopped) return { killed: true, cause: 'The engine is stopping.' };
      const early = await Promise.race([life.ended, life.prepare()]);
      if (early) return early;
      this.log.info(`The ${this.part.name} is ready`, { child: life.identity.pid });
      this.change(life, undefined);
      return await life.ended;
    } finally {
      endWatch();
      await terminate(life.identity, 0);
    }
  }

  private change(serving: L | undefined, problem: string | undefined): void {
    this.serving = serving;
    this.problem = problem;
    this.changes.emit('change');
  }
}
