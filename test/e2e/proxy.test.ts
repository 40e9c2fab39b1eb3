import { join } from 'node:path';
import { call, say } from '../../src/testing/index.ts';
import { writeScript } from '../engine/fake-cli.ts';
import { eventually, useBelay } from '../support/belay.ts';
import { PASSWORD, startProxy } from '../support/proxy.ts';
import { filesHolding, makeFolder, makeRepo } from '../support/repo.ts';
import { serve } from '../support/serve.ts';

const config = {
  embeddings: { baseUrl: 'https://vectors.corp.test', model: 'text-embedding-3-small' },
  notify: { webhook: 'https://hooks.corp.test/belay' },
  sandbox: { allowHosts: ['packages.corp.test'] },
};
const belay = useBelay({ engine: true, provider: 'anthropic', config });

let proxy, env;
beforeAll(async () => {
  const vectors = JSON.stringify({ data: [{ index: 0, embedding: [1] }], usage: { prompt_tokens: 1e6 } });
  const { port } = await serve(({ url }, response) =>
    response.end(url === '/embeddings' ? vectors : 'from outside'),
  );
  const sites = Object.fromEntries(
    ['vectors', 'hooks', 'packages'].map((name) => [`${name}.corp.test`, port]),
  );
  proxy = await startProxy({ ...sites, 'model.corp.test': new URL(belay.model.url).port });
  env = { ...proxy.env, ANTHROPIC_BASE_URL: 'https://model.corp.test' };
});
beforeEach(() => void proxy.seen.splice(0));

test("all that leaves the machine goes through the proxy and trusts the company's CA, and loopback does not", async () => {
  // An engine that began with no proxy learns of it from the next command.
  await belay.cli(['up']);
  const curl = call('bash', { command: 'curl -fsS https://packages.corp.test/; env' });
  belay.script('behind', [curl, call('search', { query: 'one', in: 'files' }), say('Done.')]);
  const repo = makeRepo({ 'a.txt': 'one\n' });
  expect(await belay.cli(['run', 'Do it.', '--id', 'behind'], { cwd: repo, env })).toMatchObject({
    status: 0,
  });

  const run = belay.follow('behind', repo);
  expect(run.results()[0].text).toContain('from outside');
  await eventually(() => proxy.seen.includes('hooks.corp.test'));
  expect(new Set(proxy.seen)).toEqual(
    new Set(['model', 'packages', 'vectors', 'hooks'].map((name) => `${name}.corp.test`)),
  );

  const usage = JSON.parse((await belay.cli(['usage', '--json'], { env })).stdout);
  expect(usage.find(({ model }) => model === 'text-embedding-3-small')).toMatchObject({
    tokens: 2e6,
    usd: 0.04,
  });
  expect(filesHolding(belay.home, PASSWORD.slice(2))).toEqual([]);
});

test('an engine that the service starts has the proxy too', async () => {
  const bin = makeFolder();
  for (const name of ['systemctl', 'launchctl']) writeScript(join(bin, name), 'true');
  await belay.cli(['down']);
  await belay.cli(['service', 'install'], { env: { ...env, PATH: `${bin}:${belay.env.PATH}` } });
  belay.script('served', [say('Done.')]);

  // This shell has the model's URL, but no proxy.
  const plain = { ANTHROPIC_BASE_URL: env.ANTHROPIC_BASE_URL };
  const ran = await belay.cli(['run', 'Do it.', '--id', 'served'], { cwd: makeRepo({ a: '' }), env: plain });
  expect([ran.status, proxy.seen[0]]).toEqual([0, 'model.corp.test']);
});

test.each([
  ['a CA that is not trusted', () => ({ SSL_CERT_FILE: '', CURL_CA_BUNDLE: '' }), 'NODE_EXTRA_CA_CERTS'],
  [
    'a wrong password',
    () => ({ https_proxy: env.https_proxy.replace('me:', 'you:') }),
    'Check that and its password',
  ],
  ['a SOCKS proxy', () => ({ https_proxy: 'socks5://127.0.0.1:1' }), 'HTTPS_PROXY must be an HTTP proxy'],
  [
    'a server without TLS',
    () => ({ ANTHROPIC_BASE_URL: belay.model.url.replace('http', 'https') }),
    'plain HTTP',
  ],
])('doctor --model names %s', async (_, change, advice) => {
  const { status, stdout } = await belay.cli(['doctor', '--model'], { env: { ...env, ...change() } });
  expect([status, stdout]).toEqual([1, expect.stringContaining(advice)]);
  expect(stdout).not.toContain(PASSWORD.slice(2));
});

test('doctor says whether the proxy answers', async () => {
  const network = async (more) => {
    const { findings } = JSON.parse(
      (await belay.cli(['doctor', '--json'], { env: { ...env, ...more } })).stdout,
    );
    return findings.find(({ stage }) => stage === 'network');
  };
  expect(await network({})).toMatchObject({
    result: 'ok',
    detail: expect.stringMatching(/proxy http:\/\/127/),
  });
  expect(await network({ SSL_CERT_FILE: '/no/such.pem' })).toMatchObject({ result: 'warning' });
  const closed = await startProxy({});
  closed.close();
  expect(await network(closed.env)).toMatchObject({
    result: 'failed',
    mend: expect.stringContaining('HTTPS_PROXY'),
  });
});
