import { NativeConnection } from '@temporalio/worker';
import { BelayError, messageOf } from '../../activities/system/errors.ts';
import type { TemporalTarget } from '../engine/target.ts';
import { startRelay } from './relay.ts';

export interface Link {
  connection: NativeConnection;
  /** The ports on this machine through which Temporal is reached. */
  ports: number[];
  close(): Promise<void>;
}

/** Connects to Temporal: to a server on this machine, through a relay that bridges its restarts. */
export async function connectTo({ address, connectionOptions }: TemporalTarget): Promise<Link> {
  // Directly at first, so that a wrong address fails at once where the relay would wait for it.
  const direct = await NativeConnection.connect(connectionOptions).catch((error: unknown) => {
    throw new BelayError(
      `Temporal at ${address} could not be reached: ${messageOf(error)}\nCheck that it runs, and the address, TLS settings and API key.`,
    );
  });
  const [, host, port] = /^(127\.0\.0\.1|localhost):(\d+)$/.exec(address) ?? [];
  if (!host || connectionOptions.tls) return { connection: direct, ports: [], close: () => direct.close() };

  // The SDK discards its runtime, and the metrics with it, whenever it has no connection.
  return throughRelay(host, Number(port), connectionOptions).finally(() => direct.close());
}

async function throughRelay(
  host: string,
  port: number,
  connectionOptions: TemporalTarget['connectionOptions'],
): Promise<Link> {
  const relay = await startRelay(host, port);
  const connection = await NativeConnection.connect({
    ...connectionOptions,
    address: `127.0.0.1:${relay.port}`,
    grpcCompression: { codec: 'none' },
  }).catch((error: unknown) => {
    relay.close();
    throw error;
  });
  return {
    connection,
    ports: [port, relay.port],
    close: () => connection.close().finally(() => relay.close()),
  };
}
