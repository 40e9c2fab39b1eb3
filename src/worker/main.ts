// The engine's worker process. It takes its orders from the supervisor, and works on if that dies.
import { messageOf } from '../../activities/system/errors.ts';
import { adoptNetwork } from '../../activities/system/proxy.ts';
import { addressOf } from '../engine/dev-server.ts';
import { engineTarget } from '../engine/target.ts';
import type { Order, WorkerCall, WorkerReply } from './messages.ts';
import { installRuntime } from './runtime.ts';
import { startWorker, type RunningWorker } from './worker.ts';

/** Short, because `belay down` waits for it and an interrupted activity is taken up again. */
const DRAIN_MS = 500;

let worker: Promise<RunningWorker> | undefined;

async function start({ ports, shells }: Order & { type: 'start' }): Promise<RunningWorker> {
  for (const { network } of shells) adoptNetwork(network);
  const meter = await installRuntime(process.env);
  const running = await startWorker({
    env: process.env,
    target: engineTarget({ address: addressOf(ports) }),
    ownPorts: [ports.grpc, ports.ui, ports.http],
    shells,
    meter,
    drainMs: DRAIN_MS,
  });
  running.done.then(() => process.exit(0), fail);
  return running;
}

async function applyOrder(order: Order): Promise<Omit<WorkerReply, 'id'>> {
  if (order.type === 'launch') return { hasFailed: !(await (await worker)?.launch(order.workflow)) };
  if (order.type === 'start') await (worker = start(order));
  if (order.type === 'admit') {
    adoptNetwork(order.shell.network);
    (await worker)?.admit(order.shell);
  }
  return {};
}

function fail(error: unknown): never {
  console.error(messageOf(error));
  process.exit(1);
}

process.on('message', ({ id, order }: WorkerCall) => {
  // A reply fails only when the supervisor has gone.
  applyOrder(order).then((reply) => process.send?.({ ...reply, id } satisfies WorkerReply, () => {}), fail);
});
process.on('SIGTERM', () => {
  if (!worker) process.exit(0);
  worker.then((running) => running.stop()).catch(fail);
});
