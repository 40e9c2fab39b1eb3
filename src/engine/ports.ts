import { createServer, type AddressInfo, type Server } from 'node:net';

export const LOOPBACK = '127.0.0.1';

export interface Ports {
  grpc: number;
  ui: number;
  /** Temporal's HTTP API. Belay does not use it, but has to know it to keep the sandbox away from it. */
  http: number;
}

export const USUAL_PORTS: Ports = { grpc: 7233, ui: 8233, http: 0 };

/** Each wanted port if it is free, and otherwise one that is. */
export async function choosePorts(wanted: Ports): Promise<Ports> {
  // All stay open until the last is chosen, so that no port is chosen twice.
  const held: Server[] = [];
  async function choose(port: number): Promise<number> {
    const server = await listen(port).catch(() => listen(0));
    held.push(server);
    return (server.address() as AddressInfo).port;
  }
  try {
    return { grpc: await choose(wanted.grpc), ui: await choose(wanted.ui), http: await choose(wanted.http) };
  } finally {
    await Promise.all(held.map((server) => new Promise((closed) => server.close(closed))));
  }
}

function listen(port: number): Promise<Server> {
  return new Promise((resolve, reject) => {
    const server = createServer((socket) => socket.destroy());
    server.on('error', reject).listen(port, LOOPBACK, () => resolve(server));
  });
}
