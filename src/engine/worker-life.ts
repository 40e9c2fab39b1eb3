import { join } from 'node:path';
import type { Home } from '../../activities/system/home.ts';
import type { NewWorkflow, Order, ShellSecrets, WorkerCall, WorkerReply } from '../worker/messages.ts';
import type { Life } from './keeper.ts';
import type { Ports } from './ports.ts';
import { startDaemon, terminate, type Daemon } from './processes.ts';
import { readRecord, writeRecord } from './records.ts';

export const WORKER_GRACE_MS = 3000;

export interface WorkerLife extends Life {
  /** The server that it works for, once it does. */
  ports?: Ports;
  /** Resolves to true once the worker has the keys, and to false if it ends first. */
  admit(shell: ShellSecrets): Promise<boolean>;
  /** Resolves to true once it has started the workflow. */
  launch(workflow: NewWorkflow): Promise<boolean>;
}

interface Needs {
  serverPorts(): Promise<Ports>;
  shells(): Promise<ShellSecrets[]>;
}

/** Starts a worker, which loads while the server is still starting. */
export async function launchWorker(home: Home, copy: string, needs: Needs): Promise<WorkerLife> {
  // An orphan cannot be adopted: the channel that brings it keys went with its supervisor.
  const orphan = await readRecord(home, 'worker');
  if (orphan) await terminate(orphan.process, WORKER_GRACE_MS);

  const daemon = await startDaemon([process.execPath, join(copy, 'dist/worker.js')], {
    env: process.env,
    log: join(home.logs, 'worker.out'),
    channel: 'ipc',
  });
  const { identity, ended } = daemon;
  const call = caller(daemon);

  const life: WorkerLife = {
    identity,
    ended,
    ping: () => call({ type: 'ping' }),
    admit: (shell) => call({ type: 'admit', shell }),
    launch: (workflow) => call({ type: 'launch', workflow }),
    async prepare() {
      // It does nothing until it is told to start, so no worker runs without a record.
      await writeRecord(home, 'worker', { process: identity });
      life.ports = await needs.serverPorts();
      await call({ type: 'start', ports: life.ports, shells: await needs.shells() });
    },
  };
  return life;
}

function caller({ child, ended }: Daemon): (order: Order) => Promise<boolean> {
  const waiting = new Map<number, (isDone: boolean) => void>();
  let calls = 0;
  let gone = false;
  child.on('message', ({ id, hasFailed }: WorkerReply) => {
    waiting.get(id)?.(!hasFailed);
    waiting.delete(id);
  });
  void ended.then(() => {
    gone = true;
    for (const settle of waiting.values()) settle(false);
  });
  return (order) =>
    new Promise((settle) => {
      if (gone) return settle(false);
      waiting.set(++calls, settle);
      // A send fails only when the worker is ending, which settles the call.
      child.send({ id: calls, order } satisfies WorkerCall, () => {});
    });
}
