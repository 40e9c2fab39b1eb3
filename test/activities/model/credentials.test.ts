import { join } from 'node:path';
import { resolveModel } from '../../../activities/model/catalog/resolve.ts';
import { Keyring, credentialsFrom, keyringOf } from '../../../activities/model/credentials.ts';
import { PROVIDER_NAMES } from '../../../activities/model/providers/index.ts';
import { fault, say } from '../../../src/testing/index.ts';
import { googleCredentials } from '../../support/providers.ts';
import { makeFolder, writeFiles } from '../../support/repo.ts';
import { KEY, connect, sendTo } from './harness.ts';

const hi = () => say('Hi.');

test('a keyring gives the newest key for a URL, however it was spelled, and none for another', () => {
  const keyring = new Keyring();
  const url = { ANTHROPIC_BASE_URL: 'HTTPS://Example.com:443/a/' };
  keyring.add(credentialsFrom({ ANTHROPIC_API_KEY: 'old', ANTHROPIC_BASE_URL: 'https://example.com/a' }));
  keyring.add(
    credentialsFrom({
      ...url,
      ANTHROPIC_API_KEY: '',
      ANTHROPIC_AUTH_TOKEN: 'new\r\n',
      OPENAI_API_KEY: 'other',
    }),
  );
  keyring.add(credentialsFrom({ ...url, ANTHROPIC_WORKSPACE_ID: 'from a shell with no key' }));
  expect(keyring.all()).toMatchObject([
    { baseUrl: 'https://example.com/a', key: 'new' },
    { baseUrl: 'https://api.openai.com/v1', key: 'other' },
  ]);
  expect(keyring.for({ provider: 'anthropic', baseUrl: 'https://api.anthropic.com' })).toBeUndefined();
});

test('two providers at one gateway keep their own keys, and a third is lent one', () => {
  const baseUrl = 'http://localhost:4000';
  const anthropic = { ANTHROPIC_BASE_URL: baseUrl, ANTHROPIC_API_KEY: 'a' };
  const keyring = keyringOf({ ...anthropic, OPENAI_BASE_URL: baseUrl, OPENAI_API_KEY: 'o' });
  const keys = ['anthropic', 'openai', 'openai-responses'].map(
    (provider) => keyring.for({ provider, baseUrl }).key,
  );
  expect(keys).toEqual(['a', 'o', 'o']);
  expect(keyringOf(anthropic).for({ provider: 'openai', baseUrl }).key).toBe('a');
});

describe('headers', () => {
  const env = {
    ANTHROPIC_WORKSPACE_ID: 'wrkspc_0123456789',
    ANTHROPIC_CUSTOM_HEADERS: 'X-Gate: Token gate-0123456789\r\n\r\nX-Trace: a:b\r\nX-Team: ours',
  };

  test("go with the key, and a model's own beat the environment's", async () => {
    const { send, requests } = await connect('anthropic', hi, { env });
    await send({}, { headers: { 'x-TEAM': 'mine' } });
    expect(requests[0].headers).toMatchObject({
      authorization: `Bearer ${KEY}`,
      'anthropic-workspace-id': 'wrkspc_0123456789',
      'x-gate': 'Token gate-0123456789',
      'x-trace': 'a:b',
      'x-team': 'mine',
    });
  });

  test('are not quoted when an endpoint echoes them', async () => {
    const echo = ({ headers }) => fault.status(400, { message: JSON.stringify(headers) });
    const { send } = await connect('anthropic', echo, { env });
    const { message } = (await send({}, { headers: { 'x-own': 'own-0123456789' } })).fault;
    expect(message).toContain('[secret]');
    expect(message).not.toContain('0123456789');
  });

  test('that cannot be sent are named, and not quoted', async () => {
    const { send, requests } = await connect('anthropic', hi);
    const { fault } = await send({}, { headers: { 'x-own': 'secret\r\nx-more: 1' } });
    expect(fault).toEqual({ class: 'credentials', message: expect.stringContaining('"headers"') });
    expect([fault.message.includes('secret'), requests]).toEqual([false, []]);
  });
});

test.each(['anthropic', 'foundry', 'openai', 'openai-responses'])(
  '%s says how to fix a bad key, and never shows it',
  async (provider) => {
    const { send, credential } = await connect(provider, [fault.status(401, { message: `Bad key ${KEY}` })]);
    for (const key of [KEY, 'sk-test-wrong', 'sk-test-two\nlines']) {
      const { fault } = await send({}, { credential: { ...credential, key } });
      expect(fault).toEqual({ class: 'credentials', message: expect.stringContaining('_API_KEY') });
      expect(fault.message).not.toContain('sk-test');
    }
  },
);

test.each(PROVIDER_NAMES)(
  "%s sends a keyless server nothing of another URL's, nor of the worker's environment",
  async (provider) => {
    const { send, requests } = await connect(provider, hi, { apiKey: undefined });
    const names = [
      'ANTHROPIC_API_KEY',
      'ANTHROPIC_AUTH_TOKEN',
      'ANTHROPIC_WORKSPACE_ID',
      'ANTHROPIC_FOUNDRY_API_KEY',
      'OPENAI_API_KEY',
      'AWS_BEARER_TOKEN_BEDROCK',
      'AWS_ACCESS_KEY_ID',
      'AWS_SECRET_ACCESS_KEY',
    ];
    const before = process.env;
    process.env = {
      ...before,
      ...Object.fromEntries(names.map((name) => [name, 'secret'])),
      ANTHROPIC_CUSTOM_HEADERS: 'x-token: secret',
    };
    try {
      await send({}, { credential: undefined });
      await send(
        {},
        {
          credential: { baseUrl: 'http://127.0.0.1/other', key: 'secret', headers: { 'x-token': 'secret' } },
        },
      );
    } finally {
      process.env = before;
    }
    expect(requests.map(({ outcome }) => outcome)).toEqual(['completed', 'completed']);
    expect(JSON.stringify(requests.map(({ headers }) => headers))).not.toMatch(/secret|unused|authorization/);
  },
);

test("a maker's own host is not called without a key", async () => {
  const { fault } = await sendTo(await resolveModel('gpt-5.6', {}, {}));
  expect(fault.message).toBe('There is no key for https://api.openai.com/v1. Set OPENAI_API_KEY.');
});

describe("a cloud's usual credentials", () => {
  const noAccessKeys = { AWS_ACCESS_KEY_ID: '', AWS_SECRET_ACCESS_KEY: '' };
  function awsProfile(credentials) {
    const folder = makeFolder();
    writeFiles(folder, { credentials, config: '' });
    const files = {
      AWS_SHARED_CREDENTIALS_FILE: join(folder, 'credentials'),
      AWS_CONFIG_FILE: join(folder, 'config'),
    };
    return { ...noAccessKeys, ...files, AWS_PROFILE: 'work' };
  }

  test('Bedrock signs for the region, with the session token and all headers', async () => {
    const { send, requests } = await connect('bedrock', hi, {
      env: { AWS_REGION: 'eu-west-1', AWS_SESSION_TOKEN: 'brief' },
    });
    await send();
    expect(requests[0].headers).toMatchObject({
      authorization: expect.stringMatching(
        /\/eu-west-1\/bedrock\/aws4_request, SignedHeaders=.*x-belay-session/,
      ),
      'x-amz-security-token': 'brief',
    });
  });

  test('Bedrock takes an API key', async () => {
    const { send, requests } = await connect('bedrock', hi, {
      env: { ...noAccessKeys, AWS_BEARER_TOKEN_BEDROCK: KEY },
    });
    await send();
    expect(requests[0]).toMatchObject({ status: 200, headers: { authorization: `Bearer ${KEY}` } });
  });

  test('Bedrock takes a profile, and finds one that was mended after a failure', async () => {
    const env = awsProfile('');
    const { send } = await connect('bedrock', hi, { env });
    expect((await send()).fault).toEqual({
      class: 'credentials',
      message: expect.stringContaining('aws sso login'),
    });
    const credentials = `[work]\naws_access_key_id=${KEY}\naws_secret_access_key=s\n`;
    writeFiles(join(env.AWS_CONFIG_FILE, '..'), { credentials });
    expect((await send()).kind).toBe('reply');
  });

  test('Vertex says how to sign in when its credentials are refused', async () => {
    const env = { GOOGLE_APPLICATION_CREDENTIALS: await googleCredentials(400, { error: 'invalid_grant' }) };
    const { send } = await connect('vertex', hi, { env });
    expect((await send()).fault).toEqual({
      class: 'credentials',
      message: expect.stringMatching(/invalid_grant.*gcloud auth/),
    });
  });

  test('Vertex asks for a project if nothing names one', async () => {
    const { send } = await connect('vertex', hi, { env: { ANTHROPIC_VERTEX_PROJECT_ID: '' } });
    expect((await send()).fault).toEqual({
      class: 'credentials',
      message: expect.stringContaining('ANTHROPIC_VERTEX_PROJECT_ID'),
    });
  });
});
