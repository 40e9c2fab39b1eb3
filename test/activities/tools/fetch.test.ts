import { gzipSync } from 'node:zlib';
import { buildPolicy } from '../../../activities/permissions/policy.ts';
import { settingsSchema } from '../../../activities/session/settings/index.ts';
import { isPrivate } from '../../../activities/tools/fetch/addresses.ts';
import { fetchPage } from '../../../activities/tools/fetch/page.ts';
import { startProxy } from '../../support/proxy.ts';
import { makeFolder } from '../../support/repo.ts';
import { serve } from '../../support/serve.ts';

const PAGE = `<!doctype html><html><head><title>Guide</title><style>p {}</style></head><body><nav>Menu</nav>
<h1>Set up</h1><script>alert(1)</script><p>Call snake_case &amp; see <a href="../api">the API</a>.</p>
<pre><span>npm  ci</span>\nnpm test</pre>
<table><thead><tr><th>Key</th><th>Value</th></tr></thead><tbody><tr><td></td><td><code>a|b</code></td></tr></tbody></table>`;

let server;
beforeAll(async () => {
  server = await serve((request, response) => {
    const { pathname, searchParams } = new URL(request.url, server.url);
    const send = (type, body, more = {}) =>
      response.writeHead(200, { 'content-type': type, ...more }).end(body);
    const routes = {
      '/ok': () => send('application/json', '{"ok":true}'),
      '/docs/page': () => send('text/html', PAGE),
      '/latin': () => send('text/plain; charset=ISO-8859-1', Buffer.from('café', 'latin1')),
      '/zip': () => send('application/zip', 'PK'),
      '/huge': () => send('text/plain', gzipSync(Buffer.alloc(20e6, 'x')), { 'content-encoding': 'gzip' }),
      '/slow': () => response.writeHead(200).write('and then'),
      '/to': () => response.writeHead(302, { location: searchParams.get('url') ?? '/to' }).end(),
    };
    (routes[pathname] ?? (() => response.writeHead(404).end('No such page.')))();
  });
});

/** Every name leads to the test's own server. */
async function get(url, { allow = ['fetch(127.0.0.1)'], deny = [], limitMs = undefined, ...network } = {}) {
  const root = makeFolder();
  const settings = settingsSchema.parse({ permissions: { allow, deny } });
  const policy = await buildPolicy({
    settings,
    mode: 'auto',
    remembered: [],
    root,
    checkout: root,
    belayHome: root,
  });
  const resolve = async () => [{ address: '127.0.0.1', family: 4 }];
  const { signal } = new AbortController();
  return fetchPage(
    new URL(url, server.url),
    { policy, allowPorts: [], ownPorts: [], resolve, signal, ...network },
    limitMs,
  );
}

const at = (host, path = '/ok') => `http://${host}:${server.port}${path}`;

test('a page comes back as Markdown, with whole links and no clutter', async () => {
  expect((await get('/docs/page')).text.split('\n\n')).toEqual([
    'Guide',
    '# Set up',
    `Call snake_case & see [the API](${server.url}/api).`,
    '```\nnpm  ci\nnpm test\n```',
    '| Key | Value |\n| --- | --- |\n|  | `a\\|b` |',
  ]);
});

test('other text comes as it is, and what is not text is named', async () => {
  expect((await get('/latin')).text).toBe('café');
  expect(await get('/absent')).toEqual({
    text: '[The server answered 404.]\nNo such page.',
    isError: true,
    outside: `127.0.0.1:${server.port}`,
  });
  await expect(get('/zip')).rejects.toThrow('is application/zip');
});

test('size, time and redirects have limits', async () => {
  const { text } = await get('/huge');
  expect([text.slice(0, 33), text.length]).toEqual([
    '[Only the first 5 MB were read.]\n',
    33 + 5 * 1024 * 1024,
  ]);
  await expect(get('/slow', { limitMs: 100 })).rejects.toThrow('it took more than 0.1 s');
  await expect(get('/to')).rejects.toThrow('redirects more than 10 times');
});

test('a private address is opened only by a rule that names it, and nothing is sent before that', async () => {
  const before = server.seen.length;
  for (const allow of [[], ['fetch'], ['fetch(*)'], ['fetch(docs.test)']]) {
    for (const host of ['docs.test', 'localhost', '127.0.0.1', '0x7f.1'])
      await expect(get(at(host), { allow })).rejects.toThrow('with the rule fetch(127.0.0.1)');
  }
  await expect(
    get(at('docs.test'), { allow: ['fetch(localhost)'], allowPorts: [server.port] }),
  ).rejects.toThrow('private');
  await expect(get(at('docs.test'), { deny: ['fetch(127.*)'] })).rejects.toThrow('denies');
  await expect(get('/ok', { ownPorts: [server.port] })).rejects.toThrow("is Belay's own");
  expect(server.seen).toHaveLength(before);

  await get(at('docs.test'), { allow: ['fetch(127.0.*)'] });
  await get(at('localhost'), { allow: ['fetch(localhost)'] });
  await get(at('localhost'), { allow: [], allowPorts: [server.port] });
  expect(server.seen).toHaveLength(before + 3);
});

test('each redirect is held to the rules', async () => {
  const rules = { allow: ['fetch(127.0.0.1)', 'fetch(open.test)'], deny: ['fetch(shut.test)'] };
  const via = (url) => get(at('start.test', `/to?url=${url}`), rules);
  expect((await via(at('open.test'))).text).toBe(`[Redirected to ${at('open.test')}]\n{"ok":true}`);
  expect((await via('/ok')).text).toContain('{"ok":true}');
  await expect(via(at('shut.test'))).rejects.toThrow('The rule fetch(shut.test) denies');
  await expect(via(at('new.test'))).rejects.toThrow('Fetch that URL itself');
  await expect(via('data:text/plain,hello')).rejects.toThrow('Only http and https');
});

test('private ranges are known in both families', () => {
  const inside = [
    '10.1.2.3',
    '172.31.0.1',
    '169.254.1.1',
    '0.0.0.0',
    '::',
    '::1',
    'fd00::1',
    '::ffff:c0a8:1',
  ];
  const outside = ['172.32.0.1', '203.0.113.7', '2001:db8::1', '::ffff:203.0.113.7'];
  expect([...inside, ...outside].filter(isPrivate)).toEqual(inside);
});

test('behind a proxy, a name that only the proxy knows is fetched, and one that leads to a private address is not', async () => {
  const proxy = await startProxy({ 'docs.corp.test': server.port });
  const before = process.env;
  process.env = { ...before, ...proxy.env, no_proxy: 'other.test' };
  try {
    const resolve = () => Promise.reject(new Error('ENOTFOUND'));
    for (const url of ['https://docs.corp.test/ok', 'http://docs.corp.test/ok'])
      expect((await get(url, { resolve })).text).toContain('"ok":true');
    await expect(get('https://docs.corp.test/ok', { allow: [] })).rejects.toThrow('a private address');
    await get('/ok');
  } finally {
    process.env = before;
  }
  expect(proxy.seen).toEqual(['docs.corp.test', 'docs.corp.test']);
});
