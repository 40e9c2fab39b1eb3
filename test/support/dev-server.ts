import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isAlive } from '../../activities/system/process.ts';
import { SERVER_ENVIRONMENT, addressOf, hasAnnounced, serverArguments } from '../../src/engine/dev-server.ts';
import { choosePorts } from '../../src/engine/ports.ts';
import { startDaemon, terminate } from '../../src/engine/processes.ts';
import { eventually } from './wait.ts';

export const ANY_PORTS = { grpc: 0, ui: 0, http: 0 };

/** A killed server loses nothing by this. Only a power cut would. */
const NO_SYNC = ['--sqlite-pragma', 'synchronous=OFF'];

/** A server with the engine's settings and no supervisor. After `kill`, `start` brings it back as it was. */
export async function startDevServer(cli: string, grpc = 0) {
  const folder = await mkdtemp(join(tmpdir(), 'belay-temporal-'));
  const ports = await choosePorts({ ...ANY_PORTS, grpc });
  let daemon;

  async function start() {
    daemon = await startDaemon([cli, ...serverArguments(ports, join(folder, 'temporal.db')), ...NO_SYNC], {
      // Collecting less often trades memory, which the tests have, for processor time.
      env: { ...SERVER_ENVIRONMENT, GOGC: '400' },
      log: join(folder, 'server.log'),
    });
    await eventually(async () => {
      if (!isAlive(daemon.identity)) throw new Error((await daemon.ended).cause);
      return hasAnnounced(await daemon.output(), ports);
    });
  }
  const kill = () => terminate(daemon.identity, 0);
  async function stop() {
    await kill();
    await rm(folder, { recursive: true, force: true });
  }

  await start();
  return { address: addressOf(ports), start, kill, stop, killNow: () => daemon.child.kill('SIGKILL') };
}
