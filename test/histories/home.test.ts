import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { openStore } from '../../activities/store/open.ts';
import { listRecords, readSteps } from '../../activities/store/sessions.ts';
import { Transcripts, userInputIn } from '../../activities/store/transcript/chain.ts';
import { belayHome, packageFile } from '../../activities/system/home.ts';
import { useBelay } from '../support/belay.ts';
import { RELEASES } from '../support/releases.ts';

describe.each(RELEASES)('the home that $name left', ({ name }) => {
  const folder = packageFile(`test/histories/${name}`);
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

  test('opens whole', async () => {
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
    const { workspace } = await run.reaches('paused');
    expect(readFileSync(join(workspace, 'a.txt'), 'utf8')).toBe('two\n');
  });
});
