import { proxyFor } from '../../../activities/system/proxy.ts';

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
  ['http://[::1]', { HTTP_PROXY: PROXY }, undefined],
])('%s with %j goes through %s', (url, env, proxy) => {
  expect(proxyFor(new URL(url), env)?.origin).toBe(proxy);
});
