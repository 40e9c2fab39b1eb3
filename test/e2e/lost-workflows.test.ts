// Temporal loses a workflow, or all of them, and the store has to be enough.
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { call, say } from '../../src/testing/index.ts';
import { eventually, useBelay } from '../support/belay.ts';
import { git, makeFolder, writeFiles } from '../support/repo.ts';
import { atApproval, bash, HELD, inCommand, release } from '../support/scenes.ts';

const belay = useBelay({ engine: true, byTurn: true });
const terminate = (id) => belay.temporal('workflow', 'terminate', '-w', id);

/** A campaign with one unit landed, one in the middle of a command, and one still to start. */
async function campaignUnderWay() {
  const marks = makeFolder();
  const names = ['a.txt', 'b.txt', 'c.txt'];
  const script = ({ text, turns }) => {
    const unit = /^Convert (.*)$/m.exec(text)[1];
    const hold = `echo >> ${marks}/runs; until [ -e ${marks}/go ]; do sleep 0.05; done`;
    return (
      [bash(`echo new >> ${unit}`), ...(unit === 'b.txt' ? [bash(hold)] : [])][turns] ?? say('Converted.')
    );
  };
  const files = Object.fromEntries(names.map((name) => [name, 'old\n']));
  const run = await belay.start(script, {
    kind: 'campaign',
    task: 'Convert {unit}',
    each: '*.txt',
    parallel: 1,
    files,
  });
  await eventually(
    async () => existsSync(join(marks, 'runs')) && (await run.session.status()).units.landed === 1,
  );

  async function expectToFinish() {
    expect((await run.reaches('stopped')).units).toMatchObject({ landed: 1 });
    expect(await belay.cli(['send', run.id, 'Go on'])).toMatchObject({ status: 0 });
    writeFiles(marks, { go: '' });
    expect((await run.reaches('done')).units).toMatchObject({ total: 3, landed: 3 });
    expect(names.map(run.landed)).toEqual(names.map(() => 'old\nnew'));
    expect([
      git(run.repo, 'rev-list', '--count', `main..belay/${run.id}`),
      readFileSync(join(marks, 'runs')).length,
    ]).toEqual(['3', 1]);
  }
  return { id: run.id, expectToFinish };
}

test('a terminated campaign continues with `belay send`', async () => {
  const campaign = await campaignUnderWay();
  await terminate(campaign.id);
  await campaign.expectToFinish();
});

test('a subagent that stopped with its terminated parent goes on with it', async () => {
  const script = ({ session, turns }) => {
    if (!session.includes('.'))
      return turns > 0 ? say('Done.') : call('delegate', { agent: 'coder', task: 'Wait.' });
    return [bash(HELD), bash('touch more')][turns] ?? say('It ran.');
  };
  const run = await belay.start(script, { mode: 'ask' });
  await run.session.approve({ request: (await run.asks('tool')).id });
  await eventually(() => run.file('log'));
  await terminate(run.id);
  release(run);
  await belay.follow(`${run.id}.coder-1`).reaches('stopped');
  await run.session.send('Go on');
  await run.reaches('done');
  expect([run.landed('log'), run.results()[0].text]).toEqual([
    'before\nafter',
    expect.stringContaining('It ran.'),
  ]);
});

test('a parent outlives a child that is terminated and whose record is damaged', async () => {
  const script = ({ session }) =>
    session.includes('.') ? bash(HELD) : call('delegate', { agent: 'coder', task: 'Wait.' });
  const run = await belay.start(script);
  await eventually(() => run.file('log'));
  await terminate(`${run.id}.coder-1`);
  const folder = join(belay.paths.store, 'sessions');
  writeFileSync(
    join(
      folder,
      readdirSync(folder).find((name) => name.includes('coder-1')),
    ),
    '{"half',
  );
  expect((await run.session.stop()).state).toBe('stopped');

  belay.script(run.id, () => say('Done.'));
  await run.session.send('Finish alone');
  await run.reaches('done');
});

test('the command of a terminated unit does not hold up its slot', async () => {
  const begun = join(makeFolder(), 'begun');
  const replies = [bash(`touch ${begun}; sleep 600`)];
  const script = () => replies.shift() ?? say('Converted.');
  const files = { 'a.txt': 'old\n', 'b.txt': 'old\n' };
  const run = await belay.start(script, {
    kind: 'campaign',
    task: 'Convert {unit}',
    each: '*.txt',
    parallel: 1,
    files,
  });
  await eventually(() => existsSync(begun));
  await terminate(`${run.id}.unit-1`);
  // A new budget is passed down to the units, by which the campaign learns that this one is gone.
  await run.session.setBudget({ usd: 7 });
  expect((await run.reaches('done')).units).toMatchObject({ landed: 2 });
});

describe("after Temporal's database is lost", () => {
  let working, parked, campaign;

  beforeAll(async () => {
    [working, parked, campaign] = await Promise.all([
      inCommand(belay),
      atApproval(belay),
      campaignUnderWay(),
    ]);
    await working.session.setBudget({ usd: 7 });
    await working.session.send('Mind the docs');
    await eventually(async () => (await working.events('message')).length > 0);
    await belay.cli(['down']);
    for (const name of readdirSync(belay.paths.engine))
      if (name.startsWith('temporal.db')) rmSync(join(belay.paths.engine, name));
    await belay.cli(['up']);
  });

  test('a session takes up its running command, with its budget and its unread messages', async () => {
    expect((await working.reaches('stopped')).result).toContain('no longer has its workflow');
    await working.session.send('Go on');
    release(working);
    expect([(await working.reaches('done')).budget.usd, working.landed('log')]).toEqual([7, 'before\nafter']);
    expect(working.requests().at(-1).lastUserText).toBe('Mind the docs\nGo on');
    expect(working.results()[0].text).toBe('before\nafter');
  });

  test('a call that nobody had approved is not run', async () => {
    await parked.session.send('Go on');
    await parked.reaches('done');
    expect([parked.file('log'), parked.results()[0].text]).toEqual([
      undefined,
      expect.stringContaining('Not run'),
    ]);
  });

  test('a campaign and its units go on', () => campaign.expectToFinish());
});
