// The engine's worker process. It takes its orders from the supervisor, and works on if that dies.
import { messageOf } from '../../activities/system/errors.ts';
import { NAMESPACE, TASK_QUEUE, addressOf } from '../engine/dev-server.ts';
import type { Order, WorkerCall, WorkerReply } from './messages.ts';
import { installRuntime } from './runtime.ts';
import { startWorker, type RunningWorker } from './worker.ts';

/** Short, because `belay down` waits for it and an interrupted activity is taken up again. */
const DRAIN_MS = 500;

let worker: Promise<RunningWorker> | undefined;

async function start({ ports, handovers }: Order & { type: 'start' }): Promise<RunningWorker> {
  const meter = await installRuntime(process.env);
  const address = addressOf(ports);
  const running = await startWorker({
    env: process.env,
    target: { address, namespace: NAMESPACE, taskQueue: TASK_QUEUE, connectionOptions: { address } },
    ownPorts: [ports.grpc, ports.ui, ports.http],
    handovers,
    meter,
    drainMs: DRAIN_MS,
  });
  running.done.then(() => process.exit(0), fail);
  return running;
}

async function obey(order: Order): Promise<void> {
  if (order.type === 'start') await (worker = start(order));
  if (order.type === 'admit') (await worker)?.admit(order.handover);
}

function fail(error: unknown): never {
  console.error(messageOf(error));
  process.exit(1);
}

process.on('message', ({ id, order }: WorkerCall) => {
  // A reply fails only when the supervisor has gone.
  obey(order).then(() => process.send?.({ id } satisfies WorkerReply, () => {}), fail);
});
process.on('SIGTERM', () => {
  if (!worker) process.exit(0);
  worker.then((running) => running.stop()).catch(fail);
});
