import { execFile } from 'node:child_process';
import { connect } from 'node:http2';
import { join } from 'node:path';
import type { Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { BelayError } from '../../activities/system/errors.ts';
import type { Home } from '../../activities/system/home.ts';
import { isAlive, isFrozen, type ProcessIdentity } from '../../activities/system/process.ts';
import { openDatabase } from './database.ts';
import {
  addressOf,
  hasAnnounced,
  IGNORE_PROFILES,
  NAMESPACE,
  SERVER_ENVIRONMENT,
  serverArguments,
} from './dev-server.ts';
import type { Life } from './keeper.ts';
import { choosePorts, USUAL_PORTS, type Ports } from './ports.ts';
import { startDaemon, terminate, type Daemon, type Ending } from './processes.ts';
import { readRecord, writeRecord } from './records.ts';

export const SERVER_GRACE_MS = 500;
const RETENTION = '90d';
const START_POLL_MS = 25;
const START_LIMIT_MS = 60_000;
const ORPHAN_POLL_MS = 250;

/** Becomes the server only when told to, so that none can run which a later supervisor has no record of. */
const GATE = 'read go <&3 && exec "$@" 3<&-';

export interface ServerLife extends Life {
  ports: Ports;
  cli: string;
}

/** Adopts the server that an earlier supervisor left serving, or starts one. */
export async function launchServer(home: Home, offeredCli: string): Promise<ServerLife> {
  const last = await readRecord(home, 'server');
  if (last?.ready && isAlive(last.process)) {
    const { process: identity, ports, cli } = last;
    return {
      identity,
      ports,
      cli,
      ended: orphanEnded(identity),
      prepare: () => Promise.resolve(),
      ping: () => answers(ports),
    };
  }
  if (last) await terminate(last.process, 0);

  const database = await openDatabase(home, offeredCli);
  const { cli } = database;
  const ports = await choosePorts(last?.ports ?? USUAL_PORTS);
  const daemon = await startDaemon(
    ['/bin/sh', '-c', GATE, 'sh', cli, ...serverArguments(ports, database.path)],
    {
      env: SERVER_ENVIRONMENT,
      log: join(home.logs, 'server.log'),
      channel: 'pipe',
    },
  );
  const { identity, ended } = daemon;
  let isUp = false;

  async function prepare(): Promise<void> {
    await writeRecord(home, 'server', { process: identity, ports, cli, ready: false });
    (daemon.child.stdio[3] as Writable).on('error', () => {}).end('go\n');
    if (!(await announced(daemon, ports))) return void (await ended);
    isUp = true;
    if (!database.complete) {
      await extendRetention(cli, ports);
      await writeRecord(home, 'database', { server: database.server, complete: true });
    }
    await writeRecord(home, 'server', { process: identity, ports, cli, ready: true });
  }
  // A slow start has a limit of its own, which names the cause.
  const ping = async (): Promise<boolean> => (isUp ? answers(ports) : !isFrozen(identity));
  return { identity, ports, cli, ended, prepare, ping };
}

/** The system accepts a connection for a frozen process too, but only a live one sends its settings. */
function answers(ports: Ports): Promise<boolean> {
  return new Promise((resolve) => {
    const session = connect(`http://${addressOf(ports)}`);
    session.on('error', () => resolve(false));
    session.on('remoteSettings', () => {
      session.close();
      resolve(true);
    });
  });
}

/** False if it ended first. Counts rounds rather than reading a clock, so a sleeping laptop uses none up. */
async function announced(daemon: Daemon, ports: Ports): Promise<boolean> {
  for (let waited = 0; waited < START_LIMIT_MS; waited += START_POLL_MS) {
    if (!isAlive(daemon.identity)) return false;
    if (hasAnnounced(await daemon.output(), ports)) return true;
    await sleep(START_POLL_MS);
  }
  throw new BelayError(`It was not ready after ${START_LIMIT_MS / 1000} s.`);
}

async function extendRetention(cli: string, ports: Ports): Promise<void> {
  const update = ['operator', 'namespace', 'update', '--namespace', NAMESPACE, '--retention', RETENTION];
  await promisify(execFile)(cli, [...update, '--address', addressOf(ports), ...IGNORE_PROFILES], {
    env: SERVER_ENVIRONMENT,
    timeout: START_LIMIT_MS,
  });
}

async function orphanEnded(identity: ProcessIdentity): Promise<Ending> {
  while (isAlive(identity)) await sleep(ORPHAN_POLL_MS);
  return { killed: true, cause: 'It was adopted, so how it ended is not known.' };
}
