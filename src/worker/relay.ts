import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';

const REDIAL_MS = 100;

export interface Relay {
  port: number;
  close(): void;
}

/**
 * Forwards connections to a local server, and while that is down holds them instead of refusing them.
 * Temporal's SDK backs off from failed polls for up to 10 s, with no setting to change that. Through
 * the relay a poll waits rather than fails, so it arrives as soon as the server is back, as does the
 * result of an activity that finished meanwhile.
 */
export async function startRelay(host: string, port: number): Promise<Relay> {
  const clients = new Set<Socket>();
  const server = createServer({ noDelay: true }, (client) => {
    clients.add(client);
    client.on('error', () => {}).on('close', () => clients.delete(client));
    dial(client, host, port);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    port: (server.address() as AddressInfo).port,
    close() {
      server.close();
      for (const client of clients) client.destroy();
    },
  };
}

function dial(client: Socket, host: string, port: number): void {
  if (client.destroyed) return;
  const redial = (): void => void setTimeout(dial, REDIAL_MS, client, host, port);
  const upstream = connect({ host, port, noDelay: true }).on('error', () => {});
  upstream.once('close', redial).once('connect', () => {
    if (client.destroyed) return void upstream.destroy();
    upstream.off('close', redial).once('close', () => client.destroy());
    client.once('close', () => upstream.destroy());
    client.pipe(upstream).pipe(client);
  });
}
