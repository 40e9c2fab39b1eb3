import { join } from 'node:path';
import { call, reply, say } from '../../src/testing/index.ts';
import { useBelay } from '../support/belay.ts';
import { makeFolder, writeFiles } from '../support/repo.ts';

let folder;
const belay = useBelay(() => {
  folder = makeFolder();
  writeFiles(folder, {
    'temporal.toml': `[profile.default.tls]\ndisabled = true\nclient_key_path = "${folder}/client.key"\n`,
    'client.key': 'private',
    'notes.txt': 'public',
  });
  return {
    env: { TEMPORAL_CONFIG_FILE: join(folder, 'temporal.toml') },
    config: { permissions: { allow: [`read(${folder}/**)`] } },
  };
});

test("the agent cannot read a worker's Temporal profile or client key, wherever they are", async () => {
  const reads = ['temporal.toml', 'client.key', 'notes.txt'].map((name) =>
    call('read', { path: join(folder, name) }),
  );
  const run = await belay.start([reply(...reads), say('Done.')]);
  await run.reaches('done');
  expect(run.results().map(({ text }) => text)).toEqual(
    ['holds credentials', 'holds credentials', 'public'].map((text) => expect.stringContaining(text)),
  );
});

test('a TLS failure is not taken for an outage', async () => {
  const env = { TEMPORAL_CONFIG_FILE: '', TEMPORAL_TLS: 'true' };
  const { status, stderr } = await belay.cli(['status', 'any'], { env });
  expect([status, stderr]).toEqual([1, expect.stringContaining("Check Temporal's TLS settings")]);
});
