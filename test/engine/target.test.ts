import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { configuredCluster, engineStatus, temporalTarget } from '../../src/engine/index.ts';
import { newUser } from '../support/user.ts';

const PROFILE = '[profile.team]\naddress = "temporal.test:7233"\nnamespace = "agents"\napi_key = "k"\n';

function userWithProfiles(toml, TEMPORAL_PROFILE) {
  const env = newUser({ TEMPORAL_PROFILE });
  const TEMPORAL_CONFIG_FILE = join(env.HOME, 'temporal.toml');
  writeFileSync(TEMPORAL_CONFIG_FILE, toml);
  return { ...env, TEMPORAL_CONFIG_FILE };
}

test('with TEMPORAL_ADDRESS no engine is started', async () => {
  const env = newUser({ TEMPORAL_ADDRESS: 'temporal.test:7233', BELAY_TASK_QUEUE: 'night' });
  expect(await temporalTarget(env)).toMatchObject({
    address: 'temporal.test:7233',
    namespace: 'default',
    taskQueue: 'night',
  });
  expect(await engineStatus(env)).toEqual({ state: 'down' });
});

test.each([
  ['plainly', PROFILE],
  ['with a BOM and CRLF', `\uFEFF${PROFILE.replaceAll('\n', '\r\n')}`],
])('a profile saved %s gives the address, the namespace and the API key', (_, toml) => {
  expect(configuredCluster(userWithProfiles(toml, 'team'))).toMatchObject({
    namespace: 'agents',
    taskQueue: 'belay',
    connectionOptions: { address: 'temporal.test:7233', apiKey: 'k', tls: true },
  });
});

test('an empty variable, or a profile that was not chosen, names no cluster', () => {
  expect(configuredCluster({ ...userWithProfiles(PROFILE, ''), TEMPORAL_ADDRESS: '' })).toBeUndefined();
});

test('a chosen profile that is missing or has no address is an error', () => {
  expect(() => configuredCluster(userWithProfiles(PROFILE, 'typo'))).toThrow(/'typo' not found/);
  expect(() => configuredCluster(userWithProfiles('[profile.a]\nnamespace = "n"', 'a'))).toThrow(
    /no address/,
  );
});
