import { execFileSync } from 'node:child_process';
import { readFileSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { openStore } from '../../activities/store/open.ts';
import { listRecords, readSteps } from '../../activities/store/sessions.ts';
import { Transcripts, userInputIn } from '../../activities/store/transcript/chain.ts';
import { belayHome, packageFile } from '../../activities/system/home.ts';
import { useBelay } from '../support/belay.ts';

const root = packageFile('test/histories');
const releases = readdirSync(root).filter((name) => /^\d/.test(name));

Runtime.install({ logger: new DefaultLogger('ERROR') });

describe.each(releases)('what %s recorded', (release) => {
  const folder = join(root, release);
  const expected = JSON.parse(readFileSync(join(folder, 'home.json'), 'utf8'));
  const tar = (...args) =>
    execFileSync('tar', [...args, '-zf', join(folder, 'home.tar.gz')], { cwd: '/tmp', encoding: 'utf8' });
  const remove = () => {
    for (const name of new Set(tar('-t').match(/^belay-test-\w+/gm)))
      rmSync(join('/tmp', name), { recursive: true, force: true });
  };
  beforeAll(() => (remove(), tar('-x', '--no-same-owner')));
  const belay = useBelay({ env: { BELAY_HOME: expected.home } });
  afterAll(remove);

  test("every history replays on today's workflows", async () => {
    const histories = JSON.parse(gunzipSync(readFileSync(join(folder, 'histories.json.gz'))).toString());
    const workflowBundle = { codePath: packageFile('dist/workflows.cjs') };
    const errors = [];
    for await (const { error } of Worker.runReplayHistories({ workflowBundle }, histories))
      errors.push(error);
    expect(errors).toEqual(histories.map(() => undefined));
  });

  test('the home opens whole', async () => {
    expect(await belay.client.list({ children: true })).toMatchObject(expected.sessions);
    expect((await belay.client.usage()).length).toBeGreaterThan(0);
    const store = await openStore(belayHome(belay.env));
    const transcripts = new Transcripts(store);
    for (const { ref, status } of await listRecords(store)) {
      expect(await (await belay.client.session(ref.id)).report()).toContain(ref.id);
      for (const { head } of await readSteps(store, ref.uuid)) {
        if (head) expect(userInputIn(await transcripts.read(head))[0].text).toBe(status.task);
      }
    }
  });

  test('a session in it can be woken, and its files come back', async () => {
    const run = await belay.follow(expected.rewind);
    const { step } = (await run.session.checkpoints()).find(({ summary }) => summary === 'Done.');
    await run.session.rewind(step);
    await run.reaches('paused');
    expect(await run.file('a.txt')).toBe('two\n');
  });
});
