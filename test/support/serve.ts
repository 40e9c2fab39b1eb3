import { once } from 'node:events';
import { createServer } from 'node:http';

const servers = [];

afterAll(() => servers.forEach((server) => server.close().closeAllConnections()));

/** An HTTP server on loopback, which lasts as long as the test file. `seen` has the paths that it was asked for. */
export async function serve(handle) {
  const seen = [];
  const server = createServer((request, response) => {
    seen.push(request.url);
    handle(request, response);
  });
  servers.push(server);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  return { port, url: `http://127.0.0.1:${port}`, seen };
}
