import { resolveModel } from '../../../activities/model/catalog.ts';
import { Keyring, credentialsFrom, needsKey } from '../../../activities/model/credentials.ts';
import { NO_USAGE, costOf, estimateTokens } from '../../../activities/model/usage.ts';
import { png } from './harness.ts';

const known = (name) => resolveModel(name, {}, {});

test('each kind of token has its own price', () => {
  const usage = { input: 1e6, output: 2e6, cacheRead: 3e6, cacheWrite: 4e6, cacheWrite1h: 5e6 };
  expect(costOf(known('claude-opus-5-6'), usage)).toBeCloseTo(4 + 40 + 0.6 + 20 + 40);
});

test('Haiku costs five times as much past 100,000 input tokens, cached ones included', () => {
  const cost = (cacheRead) => costOf(known('claude-haiku-5-5'), { ...NO_USAGE, cacheRead, output: 1e6 });
  expect(cost(100_000)).toBeCloseTo(0.501, 4);
  expect(cost(100_001)).toBeCloseTo(2.505, 4);
});

test('an unknown model has no price, and modest limits', () => {
  expect(known('mystery')).toMatchObject({ window: 128_000, maxOutput: 8192, adaptive: false });
  expect(costOf(known('mystery'), NO_USAGE)).toBeNull();
});

test('the configuration beats the environment, and a small window leaves room for the prompt', () => {
  const m = {
    provider: 'openai',
    baseUrl: 'http://localhost:11434/v1/',
    window: 8000,
    prices: { input: 1, output: 5 },
  };
  const model = resolveModel('m', { m }, { OPENAI_BASE_URL: 'http://localhost:1' });
  expect(model).toMatchObject({ baseUrl: 'http://localhost:11434/v1', maxOutput: 2000 });
  expect(costOf(model, { ...NO_USAGE, cacheRead: 1e6 })).toBe(1);
  expect([needsKey(model), needsKey(known('claude-opus-5-6'))]).toEqual([false, true]);
});

test.each(['localhost:8080', 'nonsense', 'https://me:secret@example.com', 'https://example.com?key=secret'])(
  'the base URL %s is refused by the name of its setting',
  (url) => {
    const resolve = () => resolveModel('m', {}, { ANTHROPIC_BASE_URL: url });
    expect(resolve).toThrow(/^ANTHROPIC_BASE_URL must/);
    expect(resolve).not.toThrow(/secret/);
  },
);

test('a keyring gives the newest key for a URL, however it was spelled, and none for another', () => {
  const keyring = new Keyring();
  keyring.add(credentialsFrom({ ANTHROPIC_API_KEY: 'old', ANTHROPIC_BASE_URL: 'https://example.com/a' }));
  keyring.add(
    credentialsFrom({
      ANTHROPIC_API_KEY: '',
      ANTHROPIC_AUTH_TOKEN: 'new\r\n',
      ANTHROPIC_BASE_URL: 'HTTPS://Example.com:443/a/',
      OPENAI_API_KEY: 'other',
    }),
  );
  expect(keyring.all()).toEqual([
    { baseUrl: 'https://example.com/a', key: 'new', kind: 'auth-token' },
    { baseUrl: 'https://api.openai.com/v1', key: 'other', kind: 'api-key' },
  ]);
  expect(keyring.for('https://example.com/a').key).toBe('new');
  expect(keyring.for(known('claude-opus-5-6').baseUrl)).toBeUndefined();
});

test('estimates allow a token for each Chinese character, and count the images in results', () => {
  expect(estimateTokens('修'.repeat(100))).toBeGreaterThanOrEqual(100);
  expect(estimateTokens([{ type: 'tool_result', tool_use_id: 'a', content: [png(9, 9)] }])).toBeGreaterThan(
    1600,
  );
});
