import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { getRecord } from '../../activities/store/sessions.ts';
import { openStore } from '../../activities/store/open.ts';
import { say } from '../../src/testing/index.ts';
import { VERSION } from '../../workflows/protocol/version.ts';
import { eventually, kill, useBelay } from '../support/belay.ts';
import { startPostgres } from '../support/postgres.ts';
import { buildRelease, RELEASES } from '../support/releases.ts';
import { git, makeFolder, makeRemote, writeFiles } from '../support/repo.ts';
import { bash } from '../support/scenes.ts';

describe.each(RELEASES)('a cluster of version $version that is upgraded host by host', (release) => {
  const marks = makeFolder();
  const held = (name) =>
    bash(`echo >> ${marks}/${name}; until [ -e ${marks}/go ]; do sleep 0.1; done; echo ${name} > a.txt`);
  let postgres, old, added, working, parked, campaign;

  beforeAll(async () => {
    buildRelease(release);
    postgres = await startPostgres();
  }, 600_000);
  const belay = useBelay(() => ({
    release: buildRelease(release),
    worker: false,
    byTurn: true,
    env: { BELAY_STORE_URL: postgres.url },
  }));
  afterAll(() => postgres.stop());

  async function start(steps, { files = undefined, ...options } = {}) {
    const remote = makeRemote(files);
    const run = await belay.start(steps, { repo: remote.url, ...options });
    return { ...run, landed: (path) => git(remote.dir, 'show', `belay/${run.id}:${path}`) };
  }

  async function versionOf({ id }) {
    const store = await openStore(belay.paths, belay.env);
    return (await getRecord(store, id).finally(() => store.close())).version ?? 1;
  }

  beforeAll(async () => {
    old = await belay.startHost();
    working = await start([held('session')]);
    parked = await start([bash('echo once >> log')], { mode: 'ask' });
    const convert = ({ turns, text }) => {
      const unit = /^Convert (.*)$/m.exec(text)[1];
      if (turns > 0) return say('Converted.');
      return unit === 'a.txt' ? held('unit') : bash(`echo new >> ${unit}`);
    };
    const files = { 'a.txt': 'old\n', 'b.txt': 'old\n', 'c.txt': 'old\n' };
    campaign = await start(convert, {
      kind: 'campaign',
      task: 'Convert {unit}',
      each: '*.txt',
      parallel: 1,
      files,
    });
    await parked.asks('tool');
    await eventually(() => ['session', 'unit'].every((name) => existsSync(join(marks, name))));
    await belay.upgrade();
    added = await belay.startHost();
  }, 300_000);

  test('new work goes only to hosts of the new version', async () => {
    const run = await start([bash('echo new > a.txt')]);
    expect([(await run.reaches('done')).host, run.landed('a.txt')]).toEqual([added.name, 'new']);
  });

  test('work on a host that is not upgraded yet goes on there, as it was', async () => {
    await parked.session.approve();
    expect([(await parked.reaches('done')).host, parked.landed('log')]).toEqual([old.name, 'once']);
    expect(await Promise.all([parked, working].map(versionOf))).toEqual([release.version, release.version]);
  });

  test('when its host is upgraded it moves to the new version, and no command runs twice', async () => {
    await kill(await old.find('worker'));
    const worker = old.launchWorker();
    await eventually(() => worker.stderr.includes('Working on'));
    writeFiles(marks, { go: '' });
    expect([(await working.reaches('done')).host, working.landed('a.txt')]).toEqual([old.name, 'session']);
    await campaign.reaches('done');
    expect(['a.txt', 'b.txt', 'c.txt'].map(campaign.landed)).toEqual(['unit', 'old\nnew', 'old\nnew']);
    expect(['session', 'unit'].map((name) => readFileSync(join(marks, name)).length)).toEqual([1, 1]);
    expect(await Promise.all([working, campaign].map(versionOf))).toEqual([VERSION, VERSION]);
  });
});
