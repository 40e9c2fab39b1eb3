// A Linux sandbox has a localhost of its own. An allowed port is one that the executor listens on there,
// passing each connection through the proxy, which alone decides whether it may go.
import { once } from 'node:events';
import { request } from 'node:http';
import { type Socket, createConnection, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

const forwarded = new Set<number>();

export async function forwardPorts(ports: number[]): Promise<void> {
  for (const port of ports) {
    if (forwarded.has(port)) continue;
    const server = createServer({ allowHalfOpen: true }, (client) => tunnel(client, port));
    // If a command's own server has the port, it keeps it.
    await once(server.listen(port, '127.0.0.1'), 'listening').then(
      () => forwarded.add(port),
      () => {},
    );
  }
}

/** The library starts the proxy's inner end beside the executor, and does not wait for it. */
export async function proxyIsUp(): Promise<void> {
  for (;;) {
    const socket = createConnection(Number(proxy().port), '127.0.0.1');
    try {
      await once(socket, 'connect');
      return void socket.destroy();
    } catch {
      await sleep(5);
    }
  }
}

function tunnel(client: Socket, port: number): void {
  const { port: proxyPort, username, password } = proxy();
  const credentials = Buffer.from(decodeURIComponent(`${username}:${password}`)).toString('base64');
  const drop = () => client.destroy();
  client.on('error', drop);
  request({
    host: '127.0.0.1',
    port: proxyPort,
    method: 'CONNECT',
    path: `localhost:${port}`,
    headers: { 'proxy-authorization': `Basic ${credentials}` },
    agent: false,
  })
    .on('error', drop)
    .on('connect', (response, upstream, head) => {
      upstream.on('error', drop);
      client.on('close', () => upstream.destroy());
      if (response.statusCode !== 200) return void drop();
      client.write(head);
      client.pipe(upstream).pipe(client);
    })
    .end();
}

function proxy(): URL {
  return new URL(process.env.HTTP_PROXY ?? '');
}
