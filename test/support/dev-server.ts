import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isAlive } from '../../activities/system/process.ts';
import { SERVER_ENVIRONMENT, addressOf, hasAnnounced, serverArguments } from '../../src/engine/dev-server.ts';
import { choosePorts } from '../../src/engine/ports.ts';

export const ANY_PORTS = { grpc: 0, ui: 0, http: 0 };
import { startDaemon, terminate } from '../../src/engine/processes.ts';

/** A server with the engine's settings and no supervisor. After `kill`, `start` brings it back as it was. */
export async function startDevServer(cli: string) {
  const folder = await mkdtemp(join(tmpdir(), 'belay-temporal-'));
  const ports = await choosePorts(ANY_PORTS);
  let daemon;

  async function start() {
    daemon = await startDaemon([cli, ...serverArguments(ports, join(folder, 'temporal.db'))], {
      env: SERVER_ENVIRONMENT,
      log: join(folder, 'server.log'),
    });
    while (!hasAnnounced(await daemon.output(), ports)) {
      if (!isAlive(daemon.identity)) throw new Error((await daemon.ended).cause);
      await sleep(25);
    }
  }
  const kill = () => terminate(daemon.identity, 0);
  async function stop() {
    await kill();
    await rm(folder, { recursive: true, force: true });
  }

  await start();
  return { address: addressOf(ports), start, kill, stop, killNow: () => daemon.child.kill('SIGKILL') };
}
