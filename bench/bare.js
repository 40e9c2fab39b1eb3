// The yardstick: two empty activities a step, on the engine's own server.
import { randomUUID } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import { Client } from '@temporalio/client';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';

Runtime.install({ logger: new DefaultLogger('ERROR') });

/** Gives `use` a function that runs one bare loop, and returns the moments of its steps. */
export async function withBareLoop(address, use) {
  const connection = await NativeConnection.connect({ address });
  const taskQueue = randomUUID();
  const worker = await Worker.create({
    connection,
    taskQueue,
    workflowsPath: fileURLToPath(new URL('bare-workflow.js', import.meta.url)),
    activities: { model: async () => performance.now(), tool: async () => {} },
  });
  const client = new Client({ connection });
  const loop = (steps) =>
    client.workflow.execute('bare', { taskQueue, workflowId: randomUUID(), args: [steps] });
  try {
    return await worker.runUntil(use(loop));
  } finally {
    await connection.close();
  }
}
