import { settingsSchema } from '../../../activities/session/settings/index.ts';
import { readSpec, saveSpec } from '../../../activities/session/spec.ts';
import { openStore } from '../../../activities/store/open.ts';
import { vouchFor } from '../../../activities/store/vouched.ts';
import { belayHome } from '../../../activities/system/home.ts';
import { refreeze } from '../../../src/launch/refreeze.ts';
import { VERSION } from '../../../workflows/protocol/version.ts';
import { makeFolder } from '../../support/repo.ts';

async function session(more = {}) {
  const env = { BELAY_HOME: makeFolder() };
  const home = belayHome(env);
  const store = await openStore(home, env);
  const { spec } = await saveSpec(store, {
    ...{ version: VERSION, kind: 'root', task: 'Do it.', sandbox: 'on', models: { main: { name: 'm' } } },
    workspace: { id: 's', repo: {} },
    settings: settingsSchema.parse({ verify: 'old', setup: 'make' }),
    ...more,
  });
  const ref = { id: 's', uuid: 'u', ancestors: [], spec };
  return {
    vouch: (wanted) => vouchFor(store, ref, wanted),
    async set(wanted) {
      const { profile, ...outcome } = await refreeze(ref, wanted, { env, home, store });
      ref.spec = profile.spec;
      return { ...outcome, profile, spec: await readSpec(store, ref.spec) };
    },
  };
}

test("a campaign's settings change, an empty check goes, and what stays the same is no change", async () => {
  const { set } = await session({ campaign: { parallel: 4, finalVerify: 'all', each: ['*'] } });
  const wanted = { verify: 'old', setup: 'make', verifyUnit: 'one {unit}', finalVerify: '', parallel: 8 };
  const { changes, spec, profile } = await set(wanted);
  expect(changes).toEqual([
    { name: 'verifyUnit', to: 'one {unit}' },
    { name: 'finalVerify', from: 'all' },
    { name: 'parallel', from: '4', to: '8' },
  ]);
  expect(spec.campaign).toEqual({ parallel: 8, verifyUnit: 'one {unit}', each: ['*'] });
  expect([profile.campaign.parallel, spec.laterSetup]).toEqual([8, undefined]);
});

test('a setup from a bare signal is confined, until the owner sends the same', async () => {
  const { set, vouch } = await session();
  await vouch({ setup: 'another' });
  expect(await set({ setup: 'npm ci' })).toMatchObject({
    spec: { laterSetup: 'confined' },
    notes: [expect.stringContaining('no registry tokens')],
  });
  await vouch({ setup: 'npm ci' });
  expect(await set({ setup: 'npm ci' })).toMatchObject({ spec: { laterSetup: 'trusted' }, notes: [] });
});

test('where the sandbox cannot start, only the owner can give a command', async () => {
  const { set, vouch } = await session({ sandbox: 'unavailable' });
  await expect(set({ verify: 'new' })).rejects.toThrow('Use `belay set --verify`');
  await vouch({ verify: 'new' });
  expect((await set({ verify: 'new' })).profile.verify).toBe('new');
});
