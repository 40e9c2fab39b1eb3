import { mkdirSync, writeFileSync } from 'node:fs';
import { readSpec } from '../../../activities/session/spec.ts';
import { FileStore } from '../../../activities/store/file-store.ts';
import { belayHome } from '../../../activities/system/home.ts';
import { loadSettings } from '../../../src/config/load.ts';
import { freeze } from '../../../src/launch/freeze.ts';
import { orderOf } from '../../../src/launch/order.ts';
import { makeFolder, makeRepo, writeFiles } from '../../support/repo.ts';

const LOCAL = { provider: 'openai', baseUrl: 'http://127.0.0.1:1/v1', prices: { input: 1, output: 2 } };
const CONFIGURED = { script: 'codemod {unit}', sweep: true, escalate: 'strong' };
let repo, host;

beforeEach(async () => {
  repo = makeRepo({ 'a.js': '' });
  const env = { HOME: makeFolder(), PATH: process.env.PATH };
  const home = belayHome(env);
  mkdirSync(home.root, { recursive: true });
  host = { env, home, store: await FileStore.open(makeFolder()) };
});

async function start(type, options, config = {}) {
  const models = { cheap: LOCAL, strong: LOCAL };
  writeFileSync(host.home.config, JSON.stringify({ model: 'cheap', models, ...config }));
  const { profile } = await freeze(orderOf('id', type, { task: 'Do it', repo, ...options }), host);
  return { profile, spec: await readSpec(host.store, profile.spec) };
}

test('a campaign takes its script, sweep and stronger model from the configuration', async () => {
  const { profile, spec } = await start('campaign', { eachFrom: 'ls' }, CONFIGURED);
  expect(profile.campaign).toMatchObject(CONFIGURED);
  expect(spec.campaign).toMatchObject({ script: 'codemod {unit}', sweep: true });
  expect(spec.models.escalate).toMatchObject({ name: 'strong', prices: { input: 1, output: 2 } });
});

test('options beat the configuration, and can turn it off', async () => {
  const options = { eachFrom: 'ls', script: '', sweep: false, escalate: 'cheap' };
  const { profile } = await start('campaign', options, CONFIGURED);
  expect(profile.campaign).toMatchObject({ script: undefined, sweep: undefined, escalate: 'cheap' });
});

test('settings that do not fit are left out, by a planned campaign and by a session', async () => {
  const planned = await start('campaign', {}, CONFIGURED);
  expect(planned.profile.campaign).toMatchObject({ script: undefined, sweep: undefined, escalate: 'strong' });
  expect((await start('session', {}, CONFIGURED)).spec.models.escalate).toBeUndefined();
});

test.each([
  [{ each: '*.js', sweep: true }, 'Add --each-from, or leave out --sweep.'],
  [{ script: 'codemod' }, 'Add --each or --each-from, or leave out --script.'],
  [{ each: '*.js', escalate: 'claude-opus-5-6' }, 'There is no API key for claude-opus-5-6.'],
])('the options %j are refused with what to do', async (options, advice) => {
  await expect(start('campaign', options)).rejects.toThrow(advice);
});

test("a repository's script needs trust only where there is no sandbox", async () => {
  writeFiles(repo, { '.belay/config.json': JSON.stringify(CONFIGURED) });
  const load = (sandboxAvailable) => loadSettings({ ...host, repoRoot: repo, options: {}, sandboxAvailable });
  expect(await load(true)).toMatchObject({ settings: CONFIGURED, notes: [] });
  const { settings, notes } = await load(false);
  expect(settings.script).toBeUndefined();
  expect(notes).toEqual([expect.stringContaining('Belay ignores its script.')]);
});
