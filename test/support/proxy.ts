// A company's network on loopback: a proxy that wants a password, and sites that only it can find.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, request as send } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { createServer as createTlsServer } from 'node:tls';
import { defer } from './cleanup.ts';
import { makeFolder } from './repo.ts';

export const PASSWORD = 'p@ss-0123456789';

/**
 * `sites` gives the loopback port of each name under `corp.test`, which it serves as HTTP and as HTTPS. It reaches
 * nothing else. `seen` has the host of every request, refused ones too.
 */
export async function startProxy(sites) {
  const seen = [];
  const sockets = new Set();
  const track = (socket) => (sockets.add(socket), socket.on('error', () => socket.destroy()));
  const splice = (socket, port) => socket.pipe(track(connect(port, '127.0.0.1'))).pipe(socket);
  function refusal(host, { headers }) {
    seen.push(host);
    if (headers['proxy-authorization'] !== `Basic ${btoa(`me:${PASSWORD}`)}`) return 407;
    return sites[host] ? undefined : 502;
  }

  const { ca, ...identity } = certificate();
  const tls = createTlsServer(identity, (socket) => splice(track(socket), sites[socket.servername]));
  const proxy = createServer((request, response) => {
    const { hostname, pathname: path } = new URL(request.url);
    const status = refusal(hostname, request);
    if (status) return response.writeHead(status).end();
    const { method, headers } = request;
    const onward = send({ host: '127.0.0.1', port: sites[hostname], path, method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    request.pipe(onward);
  });
  proxy.on('connection', track).on('connect', (request, socket) => {
    const status = refusal(request.url.split(':')[0], request);
    if (status) return socket.end(`HTTP/1.1 ${status} No\r\n\r\n`);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    splice(socket, tls.address().port);
  });
  await Promise.all([tls, proxy].map((server) => once(server.listen(0, '127.0.0.1'), 'listening')));
  const close = () => [tls.close(), proxy.close(), sockets.forEach((socket) => socket.destroy())];
  defer(close);

  const url = `http://me:${encodeURIComponent(PASSWORD)}@127.0.0.1:${proxy.address().port}`;
  return { seen, close, env: { https_proxy: url, http_proxy: url, SSL_CERT_FILE: ca, CURL_CA_BUNDLE: ca } };
}

function certificate() {
  const [key, ca] = ['key.pem', 'ca.pem'].map((name) => join(makeFolder(), name));
  const kind = ['-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-days', '2'];
  const names = ['-subj', '/CN=corp.test', '-addext', 'subjectAltName=DNS:*.corp.test'];
  execFileSync('openssl', ['req', ...kind, ...names, '-keyout', key, '-out', ca], { stdio: 'ignore' });
  return { ca, key: readFileSync(key), cert: readFileSync(ca) };
}
