import { settingsSchema } from '../../../activities/session/settings/index.ts';
import { migrateSpec } from '../../../activities/session/spec-migrations.ts';
import { VERSION } from '../../../workflows/protocol/version.ts';

const defaults = settingsSchema.parse({});
const ofVersion1 = (main, settings = defaults) => ({
  version: 1,
  settings,
  models: { main: { name: 'mine', ...main }, small: { name: 'little', provider: 'anthropic' } },
  roles: [{ name: 'tester', model: { name: 'theirs', provider: 'openai', adaptive: false } }],
});

test('a setting that is newer than a session has its default there, and the others stay as they were frozen', () => {
  const frozen = {
    ...defaults,
    verifyRetries: undefined,
    mode: 'ask',
    sandbox: { allowHosts: ['example.com'] },
    budget: {},
  };
  const { version, settings } = migrateSpec(
    JSON.parse(JSON.stringify(ofVersion1({ provider: 'openai' }, frozen))),
  );
  expect([version, settings]).toEqual([
    VERSION,
    { ...defaults, mode: 'ask', sandbox: { ...defaults.sandbox, allowHosts: ['example.com'] }, budget: {} },
  ]);
});

test.each([
  ['anthropic', 'https://gateway.example.com', true],
  ['openai', 'https://api.openai.com/v1', true],
  ['openai', 'http://localhost:11434/v1', false],
])('a session of version 1 on %s at %s needs a key: %s', (provider, baseUrl, isNeeded) => {
  expect(migrateSpec(ofVersion1({ provider, baseUrl })).keyedUrls).toEqual(isNeeded ? [baseUrl] : []);
});

test('a spec of a newer version is refused', () => {
  expect(() => migrateSpec({ version: VERSION + 1 })).toThrow('written by a newer Belay');
});

test("the models of version 1 are asked as they were then, a role's too", () => {
  const { models, roles } = migrateSpec(ofVersion1({ provider: 'anthropic', adaptive: true }));
  expect([models.main, models.small, roles[0].model]).toMatchObject([
    { thinking: 'adaptive', efforts: ['low', 'medium', 'high', 'xhigh', 'max'], cache: '1h' },
    { thinking: 'off', efforts: [], cache: '5m' },
    { thinking: 'off', efforts: [], cache: 'off' },
  ]);
});
