import { resolveModel } from '../../../activities/model/catalog/resolve.ts';
import { needsKey } from '../../../activities/model/credentials.ts';
import { NO_USAGE, costOf, estimateTokens } from '../../../activities/model/usage.ts';
import { settingsSchema } from '../../../activities/session/settings/index.ts';
import { chooseModels } from '../../../src/launch/models.ts';
import { png } from './harness.ts';

const known = (name, entry = undefined, env = {}) => resolveModel(name, entry ? { [name]: entry } : {}, env);
const choose = (config, env = {}) => chooseModels(settingsSchema.parse(config), env);

test.each([
  ['claude-opus-5-6', 1_000_000, 128_000, 'adaptive', '1h', 4],
  ['claude-sonnet-5-6', 1_000_000, 128_000, 'adaptive', '1h', 2],
  ['anthropic/claude-opus-4.6', 1_000_000, 128_000, 'adaptive', '1h', 5],
  ['claude-fable-5-1', 1_000_000, 128_000, 'adaptive', '1h', 10],
  ['global.anthropic.claude-opus-5-6', 1_000_000, 128_000, 'adaptive', '1h', 4],
  ['us.anthropic.claude-opus-5-6', 1_000_000, 128_000, 'adaptive', '1h', 4.4],
  ['us.anthropic.claude-sonnet-4-5-20250929-v1:0', 200_000, 64_000, 'budget', '1h', 3.3],
  ['bedrock/global.anthropic.claude-haiku-4-5-20251001-v1:0', 200_000, 64_000, 'budget', '1h', 1],
  ['claude-haiku-4-5@20251001', 200_000, 64_000, 'budget', '1h', 1],
  ['databricks-Claude-Opus-4-1', 200_000, 32_000, 'budget', '5m', 15],
  ['claude-sonnet-4-20250514', 200_000, 64_000, 'budget', '5m', 3],
  ['anthropic--claude-4.5-opus', 200_000, 64_000, 'budget', '1h', 5],
  ['claude-3-7-sonnet-20250219', 200_000, 64_000, 'budget', '5m', 3],
  ['claude-3-5-haiku-20241022', 200_000, 8192, 'off', '5m', 0.8],
  ['gpt-5.6', 1_050_000, 128_000, 'reasoning', 'off', 4],
  ['gpt-4o', 128_000, 16_384, 'off', 'off', 2.5],
])(
  '%s has its own window, output limit, thinking, cache and price',
  async (name, window, maxOutput, thinking, cache, input) => {
    expect(await known(name)).toMatchObject({ window, maxOutput, thinking, cache, prices: { input } });
  },
);

test.each([
  ['claude-opus-5-6', {}, 'anthropic', 'https://api.anthropic.com'],
  ['gpt-6-sol', {}, 'openai', 'https://api.openai.com/v1'],
  ['gpt-6-sol', { ANTHROPIC_BASE_URL: 'http://localhost:4000' }, 'anthropic', 'http://localhost:4000'],
  [
    'eu.anthropic.claude-opus-5-6',
    { AWS_REGION: 'eu-west-1' },
    'bedrock',
    'https://bedrock-runtime.eu-west-1.amazonaws.com',
  ],
  ['claude-haiku-4-5@20251001', {}, 'vertex', 'https://aiplatform.googleapis.com/v1'],
  [
    'claude-haiku-4-5@20251001',
    { CLOUD_ML_REGION: 'us-east5' },
    'vertex',
    'https://us-east5-aiplatform.googleapis.com/v1',
  ],
])('%s with %j needs no entry to go to %s', async (name, env, provider, baseUrl) => {
  expect(await known(name, undefined, env)).toMatchObject({ provider, baseUrl });
});

test('Foundry is found by its resource, and says so if there is none', async () => {
  const model = await known('m', { provider: 'foundry' }, { ANTHROPIC_FOUNDRY_RESOURCE: 'crag' });
  expect(model.baseUrl).toBe('https://crag.services.ai.azure.com/anthropic');
  await expect(known('m', { provider: 'foundry' })).rejects.toThrow('ANTHROPIC_FOUNDRY_RESOURCE');
});

test('each kind of token has its own price', async () => {
  const usage = { input: 1e6, output: 2e6, cacheRead: 3e6, cacheWrite: 4e6, cacheWrite1h: 5e6 };
  expect(costOf(await known('claude-opus-5-6'), usage)).toBeCloseTo(4 + 40 + 0.6 + 20 + 40);
});

test.each([
  ['claude-haiku-5-5', 100_000, 0.501],
  ['claude-haiku-5-5', 100_001, 2.505],
  ['gpt-5.6', 500_000, 30.4],
])('%s with %d cached tokens and a million of output costs $%d', async (name, cacheRead, usd) => {
  expect(costOf(await known(name), { ...NO_USAGE, cacheRead, output: 1e6 })).toBeCloseTo(usd, 4);
});

test.each(['mystery', 'gpt-oss-20b', 'deepseek-chat', 'constructor'])(
  '%s on a local server has no price, and modest limits',
  async (name) => {
    const model = await known(name, undefined, { ANTHROPIC_BASE_URL: 'http://localhost:8080' });
    expect(model).toMatchObject({ window: 128_000, maxOutput: 8192, thinking: 'off', efforts: [] });
    expect(costOf(model, NO_USAGE)).toBeNull();
  },
);

test('an open model has a price at a service that sells it', async () => {
  const model = await known('deepseek-chat', { provider: 'openai', baseUrl: 'https://api.deepseek.com' });
  expect(model.prices.input).toBeGreaterThan(0);
});

test('the configuration beats the environment, and a small window leaves room for the prompt', async () => {
  const entry = {
    provider: 'openai',
    baseUrl: 'http://localhost:11434/v1/',
    window: 8000,
    prices: { input: 1, output: 5 },
  };
  const model = await known('m', entry, { OPENAI_BASE_URL: 'http://localhost:1' });
  expect(model).toMatchObject({ baseUrl: 'http://localhost:11434/v1', maxOutput: 2000 });
  expect(costOf(model, { ...NO_USAGE, cacheRead: 1e6 })).toBe(1);
  expect([needsKey(model), needsKey(await known('claude-opus-5-6'))]).toEqual([false, true]);
});

test('the configuration beats the catalogue, and can say what a deployment is', async () => {
  const own = { window: 5000, maxOutput: 99, thinking: 'off', cache: 'off', prices: { input: 7, output: 8 } };
  expect(await known('claude-opus-5-6', own)).toMatchObject({ ...own, efforts: [] });
  expect(await known('prod', { like: 'claude-opus-5-6' })).toEqual({
    ...(await known('claude-opus-5-6')),
    name: 'prod',
  });
});

test.each(['localhost:8080', 'nonsense', 'https://me:secret@example.com', 'https://example.com?key=secret'])(
  'the base URL %s is refused by the name of its setting',
  async (url) => {
    const { message } = await known('m', undefined, { ANTHROPIC_BASE_URL: url }).catch((error) => error);
    expect(message).toMatch(/^ANTHROPIC_BASE_URL must/);
    expect(message).not.toContain('secret');
  },
);

test.each([
  [{}, []],
  [{ effort: 'xhigh' }, []],
  [{ model: 'claude-opus-4-6', effort: 'xhigh' }, [/does not take the effort xhigh, so it gets high/]],
  [{ model: 'claude-3-5-haiku-latest', effort: 'low' }, [/--effort does not apply to claude-3-5-haiku/]],
  [{ model: 'claude-opus-7' }, [/counted as claude-opus-5-5/]],
  [{ model: '~anthropic/claude-opus-latest' }, [/counted as claude-opus-5-5/]],
  [{ model: 'm', models: { m: { like: 'claude-sonet-5-6' } } }, [/that model is not known/, /200 steps/]],
  [{ fallbackModel: 'mystery' }, [/price of mystery is not known, so the budget is 200 steps/]],
])('with %j the user is told %j', async (config, notes) => {
  expect((await choose(config)).notes).toEqual(notes.map((note) => expect.stringMatching(note)));
});

test.each([
  [{}, 'claude-haiku-5-5'],
  [{ model: 'anthropic/claude-opus-5.6' }, 'anthropic/claude-opus-5.6'],
  [{ model: 'us.anthropic.claude-opus-5-6' }, 'us.anthropic.claude-opus-5-6'],
  [{ model: 'gpt-5.6' }, 'gpt-5.6'],
  [{ model: 'gpt-5.6', smallModel: 'gpt-5-mini' }, 'gpt-5-mini'],
  [{ models: { 'claude-opus-5-6': { provider: 'vertex' } } }, 'claude-opus-5-6'],
])('with %j the small model is %s', async (config, name) => {
  expect((await choose(config)).models.small.name).toBe(name);
});

test('estimates allow a token for each Chinese character, and count the images in results', () => {
  expect(estimateTokens('修'.repeat(100))).toBeGreaterThanOrEqual(100);
  expect(estimateTokens([{ type: 'tool_result', tool_use_id: 'a', content: [png(9, 9)] }])).toBeGreaterThan(
    1600,
  );
});
