import { once } from 'node:events';
import { readFileSync, statSync, truncateSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { choosePorts } from '../../src/engine/ports.ts';
import { ANY_PORTS } from '../support/dev-server.ts';
import { fileLogger } from '../../src/worker/log.ts';
import { startRelay } from '../../src/worker/relay.ts';
import { startWorker } from '../../src/worker/worker.ts';
import { clusterEnvironment, temporalJson } from '../support/temporal.ts';
import { newUser } from '../support/user.ts';
import { eventually } from '../support/wait.ts';

test("a worker polls the cluster's task queue until it is stopped", async () => {
  const env = newUser(await clusterEnvironment());
  const worker = await startWorker({ env });
  const describe = ['task-queue', 'describe', '-t', env.BELAY_TASK_QUEUE];
  const pollers = await eventually(
    async () => (await temporalJson(env.TEMPORAL_ADDRESS, ...describe)).pollers,
  );
  expect(pollers[0].identity).toContain(`${process.pid}@`);
  await worker.stop();
  await expect(worker.done).resolves.toBeUndefined();
});

test('a worker with no cluster, or one that is not there, says what to do', async () => {
  await expect(startWorker({ env: newUser() })).rejects.toThrow(/set TEMPORAL_ADDRESS/);
  const TEMPORAL_ADDRESS = `127.0.0.1:${(await choosePorts(ANY_PORTS)).grpc}`;
  await expect(startWorker({ env: newUser({ TEMPORAL_ADDRESS }) })).rejects.toThrow(/could not be reached/);
});

test('what is sent while the server is down arrives when it is back', async () => {
  const { grpc: port } = await choosePorts(ANY_PORTS);
  const relay = await startRelay('127.0.0.1', port);
  const client = connect(relay.port, '127.0.0.1');
  await new Promise((sent) => client.write('poll', () => setTimeout(sent, 150)));
  const echo = createServer((socket) => socket.pipe(socket)).listen(port, '127.0.0.1');
  expect(String(await once(client, 'data'))).toBe('poll');
  relay.close();
  echo.close();
});

test('a log names the session in lines of JSON, and is rotated when full', () => {
  const path = join(newUser().HOME, 'worker.log');
  const log = fileLogger(path);
  log.info('first');
  truncateSync(path, 10 * 2 ** 20);
  log.warn('second', { workflowId: 'fix-k3f9', error: new Error('why') });
  expect(statSync(`${path}.1`).size).toBe(10 * 2 ** 20);
  expect(JSON.parse(readFileSync(path, 'utf8'))).toMatchObject({
    level: 'WARN',
    message: 'second',
    session: 'fix-k3f9',
    error: expect.stringContaining('why'),
  });
});
