import { EventEmitter, once } from 'node:events';
import { isDeepStrictEqual } from 'node:util';
import type { Logger } from '@temporalio/common';
import { installedBuild, supersedes, type Build } from '../../activities/system/build.ts';
import { messageOf } from '../../activities/system/errors.ts';
import type { Home } from '../../activities/system/home.ts';
import { isAlive } from '../../activities/system/process.ts';
import type { ShellSecrets } from '../worker/messages.ts';
import type { Answer, EngineStatus, Question } from './control.ts';
import { addressOf, NAMESPACE, TASK_QUEUE, uiOf } from './dev-server.ts';
import { Keeper } from './keeper.ts';
import { terminate } from './processes.ts';
import { launchServer, SERVER_GRACE_MS, type ServerLife } from './server-life.ts';
import { launchWorker, WORKER_GRACE_MS, type WorkerLife } from './worker-life.ts';

interface Settings {
  home: Home;
  cli: string;
  build: Build;
  /** The folder with that build's copy, from which workers run. */
  copy: string;
  log: Logger;
  /** The keys that `service install` saved. */
  saved?: ShellSecrets;
}

/** Keeps the server and the worker alive, and remembers the keys that each new worker needs. */
export class Supervisor {
  private readonly server: Keeper<ServerLife>;
  private readonly worker: Keeper<WorkerLife>;
  /** The secrets of each shell that has run a command: each distinct set once, the latest last. */
  private readonly shells = new Map<string, ShellSecrets>();
  private readonly arrivals = new EventEmitter();
  private stopping = false;

  constructor(private readonly settings: Settings) {
    const { home, cli, copy, log, saved } = settings;
    if (saved) this.remember(saved);
    this.server = new Keeper(
      { name: 'Temporal server', graceMs: SERVER_GRACE_MS, launch: () => launchServer(home, cli) },
      log,
    );
    const needs = {
      serverPorts: async () => (await this.server.eventually()).ports,
      shells: async () => {
        // A worker that began before the first command had brought its keys would have its calls refused.
        if (this.shells.size === 0) await once(this.arrivals, 'shell');
        return [...this.shells.values()];
      },
    };
    this.worker = new Keeper(
      { name: 'worker', graceMs: WORKER_GRACE_MS, launch: () => launchWorker(home, copy, needs) },
      log,
    );
  }

  async answer(question: Question): Promise<Answer> {
    if (question.type === 'status') return this.status();
    if (question.type === 'launch')
      return (await this.worker.serving?.launch(question.workflow)) ? { state: 'launched' } : this.status();
    if (await this.isOutdated(question.build)) return { state: 'outdated' };
    this.remember(question.handover);
    try {
      await this.server.ready();
      await this.followServer();
      const worker = await this.worker.ready();
      return (await worker.admit(question.handover)) ? this.status() : { state: 'starting' };
    } catch (error) {
      return this.stopping ? { state: 'starting' } : { state: 'failing', problem: messageOf(error) };
    }
  }

  /** Replaces the worker if the server lost a port while it was down, and came back on another. */
  async followServer(): Promise<void> {
    const [server, worker] = [this.server.serving, this.worker.current];
    if (server && worker?.ports && !isDeepStrictEqual(worker.ports, server.ports)) {
      await terminate(worker.identity, 0);
    }
  }

  /** The worker goes first, so that it can still tell the server what it has finished. */
  async stop(): Promise<void> {
    this.stopping = true;
    await this.worker.stop();
    await this.server.stop();
  }

  private status(): EngineStatus {
    const problem = this.server.problem ?? this.worker.problem;
    if (problem) return { state: 'failing', problem };
    const [server, worker] = [this.server.serving, this.worker.serving];
    if (this.stopping || !server || !worker) return { state: 'starting' };
    if (!isAlive(server.identity) || !isAlive(worker.identity)) return { state: 'starting' };
    const info = {
      address: addressOf(server.ports),
      namespace: NAMESPACE,
      taskQueue: TASK_QUEUE,
      temporalUi: uiOf(server.ports),
      temporalCli: server.cli,
      pids: { supervisor: process.pid, server: server.identity.pid, worker: worker.identity.pid },
    };
    return { state: 'up', info };
  }

  /** Also when its own install was replaced or removed, as by a downgrade. */
  private async isOutdated(callers: Build): Promise<boolean> {
    const { build } = this.settings;
    const onDisk = await installedBuild().catch(() => undefined);
    return supersedes(callers, build) || onDisk?.digest !== build.digest;
  }

  private remember(shell: ShellSecrets): void {
    const key = JSON.stringify(shell);
    this.shells.delete(key);
    this.shells.set(key, shell);
    this.arrivals.emit('shell');
  }
}
