// Offers one Temporal server to all tests. It starts when the first asks, so a run of unit tests needs none.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { findTemporalCli, showProgress } from '../../src/engine/index.ts';
import { startDevServer } from './dev-server.ts';

export default async function setup() {
  const cli = await findTemporalCli(process.env, { onProgress: showProgress(process.stderr) });
  let starting;
  const desk = createServer((request, response) => {
    starting ??= startDevServer(cli).then((server) => {
      // An interrupted run has no teardown.
      process.once('exit', server.killNow).once('SIGINT', () => process.exit(130));
      return server;
    });
    starting.then(
      ({ address }) => response.end(address),
      (error) => response.writeHead(500).end(error.message),
    );
  });
  await once(desk.listen(0, '127.0.0.1'), 'listening');

  process.env.BELAY_TEMPORAL_CLI = cli;
  process.env.SHARED_TEMPORAL_DESK = `http://127.0.0.1:${desk.address().port}`;
  globalThis.stopSharedTemporal = async () => {
    desk.close();
    await starting?.then((server) => server.stop());
  };
}
