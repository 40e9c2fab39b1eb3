import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { BelayError, messageOf } from '../../activities/system/errors.ts';
import type { Environment } from '../../activities/system/home.ts';
import {
  configuredCluster,
  engineStatus,
  launchOnEngine,
  type OnProgress,
  type TemporalTarget,
} from '../engine/index.ts';
import { engineTarget } from '../engine/target.ts';
import type { NewWorkflow } from '../worker/messages.ts';
import { bringUp, isDown, wasTakenDown } from './engine.ts';
import type { Temporal } from './temporal.ts';

/** A dead worker shows only as a call that times out, so the first try is short. A long replay needs the last. */
const TIMEOUTS_MS = [3000, 3000, 4000, 5000, 10_000, 20_000];
const PAUSE_MS = 400;

/** Temporal or its worker gave no answer, for longer than a restart takes. */
export class Unreachable extends BelayError {
  override name = 'Unreachable';
}

/** The way to Temporal. It connects when first used, and again, repairing the engine, after an outage. */
export class Link {
  #connected?: Promise<Temporal>;
  /** The supervisor that was last given this shell's keys. */
  #supervisor?: number;
  readonly #calls = new Set<AbortController>();
  #isClosed = false;

  constructor(
    private readonly env: Environment,
    private readonly onProgress?: OnProgress,
  ) {}

  get hasEnsured(): boolean {
    return this.#supervisor !== undefined;
  }

  /** Whether Temporal can be asked without starting an engine. */
  async isAvailable(): Promise<boolean> {
    return configuredCluster(this.env) !== undefined || !(await isDown(this.env));
  }

  /** The user's cluster, or else the engine, which is started if need be and given this shell's keys. */
  async ensure(secrets?: string[]): Promise<TemporalTarget> {
    const cluster = configuredCluster(this.env);
    if (cluster) return cluster;
    const engine = await bringUp(this.env, { secrets, onProgress: this.onProgress });
    this.#supervisor = engine.pids.supervisor;
    return engineTarget(engine);
  }

  /** Runs `work` until Temporal has answered it, so it must be safe to repeat. */
  async call<T>(work: (temporal: Temporal) => Promise<T>, abort?: AbortSignal): Promise<T> {
    let cause = '';
    for (const timeoutMs of TIMEOUTS_MS) {
      this.#throwIfOver(abort);
      const connected = (this.#connected ??= this.#connect());
      const temporal = await connected.catch((error: unknown) => {
        this.#connected = undefined;
        throw error;
      });
      try {
        return await this.#cancellable(abort, (signal) =>
          temporal.within(timeoutMs, signal, () => work(temporal)),
        );
      } catch (error) {
        this.#throwIfOver(abort);
        const problem = (await import('./temporal.ts')).serviceProblem(error);
        // Another call has met the outage first, and closed the connection under this one.
        if (this.#connected !== connected) continue;
        if (!problem) throw error;
        cause = `Temporal at ${temporal.target.address}: ${problem.message}`;
        if (!problem.passing) throw new BelayError(`The call was refused by ${cause}`);
        this.#connected = undefined;
        await temporal.close();
        await sleep(PAUSE_MS);
      }
    }
    const advice = /certificate|\b(SSL|TLS)\b/.test(cause)
      ? "Check Temporal's TLS settings: the CA, the client certificate and the server name."
      : 'The server or its worker is down. Run `belay doctor`.';
    throw new Unreachable(`No answer from ${cause}\n${advice}`);
  }

  /** Starts a workflow, and returns false if its id is taken. The engine's worker can, before this process has loaded Temporal. */
  async launch(workflow: NewWorkflow): Promise<boolean> {
    if (this.hasEnsured && !this.#connected && (await launchOnEngine(this.env, workflow))) return true;
    return this.start((temporal) => temporal.start(workflow));
  }

  /** Like `call`, for work that starts a workflow, which any server would take. */
  start<T>(work: (temporal: Temporal) => Promise<T>): Promise<T> {
    return this.call(async (temporal) => {
      await this.confirmEngine(temporal);
      return work(temporal);
    });
  }

  /**
   * While the engine's server is down, that of another home can take its port, and knows none of these sessions.
   * If that has happened, this drops the connection and throws, which makes `call` try again with a new one.
   */
  async confirmEngine(temporal: Temporal): Promise<void> {
    if (configuredCluster(this.env)) return;
    const engine = await engineStatus(this.env);
    if (engine.state === 'up' && engine.info.address === temporal.target.address) return;
    this.#connected = undefined;
    await temporal.close();
    throw new Unreachable('The engine has moved.');
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    for (const call of this.#calls) call.abort();
    await this.#connected?.then((temporal) => temporal.close()).catch(() => {});
  }

  /** The SDK never removes its listener from a signal, so each try gets one of its own. */
  async #cancellable<T>(
    abort: AbortSignal | undefined,
    work: (signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    this.#throwIfOver(abort);
    const call = new AbortController();
    // A busy workflow may make one try ask many times.
    setMaxListeners(0, call.signal);
    const cancel = (): void => call.abort();
    this.#calls.add(call);
    abort?.addEventListener('abort', cancel);
    try {
      return await work(call.signal);
    } finally {
      this.#calls.delete(call);
      abort?.removeEventListener('abort', cancel);
    }
  }

  #throwIfOver(abort?: AbortSignal): void {
    abort?.throwIfAborted();
    if (this.#isClosed) throw new BelayError('The client is closed.');
  }

  async #connect(): Promise<Temporal> {
    const [target, { Temporal }] = await Promise.all([this.#target(), import('./temporal.ts')]);
    return new Temporal(target);
  }

  async #target(): Promise<TemporalTarget> {
    if (!this.hasEnsured) return this.ensure();
    const engine = await engineStatus(this.env);
    // Handing the keys over again could undo another shell's newer ones.
    if (engine.state === 'up' && engine.info.pids.supervisor === this.#supervisor)
      return engineTarget(engine.info);
    if (engine.state !== 'up' && wasTakenDown(this.env)) {
      throw new Unreachable('The engine was stopped with `belay down`. Sessions go on after `belay up`.');
    }
    return this.ensure().catch((error: unknown) => {
      throw new Unreachable(messageOf(error));
    });
  }
}
