import { once } from 'node:events';
import { createServer } from 'node:http';
import { webFetch } from '../../../activities/system/http.ts';
import { adoptNetwork, proxyFor } from '../../../activities/system/proxy.ts';

const PROXY = 'http://proxy.test:3128';

test.each([
  ['https://a.test', { https_proxy: PROXY, HTTPS_PROXY: 'http://other.test' }, PROXY],
  ['https://a.test', { HTTP_PROXY: 'proxy.test:3128' }, PROXY],
  ['https://a.test', { ALL_PROXY: PROXY }, PROXY],
  ['https://a.test', { ALL_PROXY: 'socks5://proxy.test' }, undefined],
  ['http://a.test', { HTTPS_PROXY: PROXY }, undefined],
  ['https://api.a.test', { HTTPS_PROXY: PROXY, no_proxy: 'b.test, .a.test' }, undefined],
  ['https://nota.test', { HTTPS_PROXY: PROXY, NO_PROXY: 'a.test' }, PROXY],
  ['https://10.1.2.3', { HTTPS_PROXY: PROXY, NO_PROXY: '10.0.0.0/8' }, undefined],
  ['http://localhost:1', { HTTP_PROXY: PROXY }, undefined],
  ['http://127.0.0.2', { HTTP_PROXY: 'socks5://proxy.test' }, undefined],
  ['http://0.0.0.0:4000', { HTTP_PROXY: PROXY }, undefined],
  ['http://app.localhost', { HTTP_PROXY: PROXY }, undefined],
  ['http://[::1]', { HTTP_PROXY: PROXY }, undefined],
])('%s with %j goes through %s', (url, env, proxy) => {
  expect(proxyFor(new URL(url), env)?.origin).toBe(proxy);
});

test('a shell that names only certificates leaves the proxy as it was, and the other way round', () => {
  const env = { https_proxy: PROXY, NODE_EXTRA_CA_CERTS: 'old.pem' };
  adoptNetwork({ SSL_CERT_FILE: 'new.pem' }, env);
  expect(env).toEqual({ https_proxy: PROXY, SSL_CERT_FILE: 'new.pem' });
  adoptNetwork({ NO_PROXY: '*' }, env);
  expect(env).toEqual({ NO_PROXY: '*', SSL_CERT_FILE: 'new.pem' });
});

test('exceptions count only from a shell that names a proxy', () => {
  const env = { HTTPS_PROXY: PROXY, NO_PROXY: 'a.test' };
  adoptNetwork({ no_proxy: 'localhost' }, env);
  expect(env).toEqual({ HTTPS_PROXY: PROXY, NO_PROXY: 'a.test' });
  adoptNetwork({ https_proxy: PROXY, no_proxy: 'localhost' }, env);
  expect(env).toEqual({ https_proxy: PROXY, no_proxy: 'localhost' });
});

test("a proxy's password may hold a bare percent sign", async () => {
  const logins = [];
  const proxy = createServer(({ headers }, response) => {
    logins.push(headers['proxy-authorization']);
    response.setHeader('connection', 'close').end();
  }).listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  const env = { HTTP_PROXY: `http://me:100%sure%40@127.0.0.1:${proxy.address().port}` };
  await webFetch('http://a.test', {}, env).finally(() => proxy.close());
  expect(logins).toEqual([`Basic ${btoa('me:100%sure@')}`]);
});
