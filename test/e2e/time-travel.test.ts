import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { call, say } from '../../src/testing/index.ts';
import { eventually, useBelay } from '../support/belay.ts';
import { commitFiles, git, writeFiles } from '../support/repo.ts';

const belay = useBelay();

const bash = (command) => call('bash', { command });
const twoSteps = [bash('echo two > a.txt'), bash('echo three > a.txt; touch extra'), say('Done.')];

test('a rewind moves files and conversation together, can be undone, and refunds nothing', async () => {
  const run = await belay.start([...twoSteps, bash('echo other > a.txt'), say('Done again.')]);
  const { spent } = await run.reaches('done');
  expect((await run.session.checkpoints()).map(({ step }) => step)).toEqual([0, 1, 2, 3]);

  await run.session.rewind(1);
  expect(await run.reaches('paused')).toMatchObject({ steps: 4, spent });
  expect([await run.file('a.txt'), await run.file('extra')]).toEqual(['two\n', undefined]);
  await run.session.rewind(3);
  expect([await run.file('a.txt'), await run.file('extra')]).toEqual(['three\n', '']);
  await expect(run.session.rewind(99)).rejects.toThrow('99');

  await run.session.rewind(0, { message: 'Try another way' });
  await run.reaches('done');
  expect(run.requests()[3]).toMatchObject({
    turns: 0,
    text: expect.stringMatching(/Do the task.*Try another way/s),
  });
  expect(git(run.repo, 'ls-tree', '--name-only', `belay/${run.id}`)).toBe('a.txt');
  expect(run.landed('a.txt')).toBe('other');
});

test('a rewind ends the command in hand, and keeps what it had done as a step', async () => {
  const run = await belay.start([bash('echo two > a.txt'), bash('touch begun; sleep 600'), say('Done.')]);
  await eventually(async () => (await run.file('begun')) === '');
  await run.session.rewind(1, { message: 'Not that' });
  await run.reaches('done');
  expect([await run.file('begun'), run.requests()[2].turns]).toEqual([undefined, 1]);
  const { checkpoint } = (await run.session.checkpoints())[2];
  expect(git(run.workspace, 'ls-tree', '--name-only', checkpoint)).toContain('begun');
});

test('a fork goes its own way from a step, and leaves its source alone', async () => {
  const run = await belay.start(twoSteps);
  await run.reaches('done');
  const id = `fork-of-${run.id}`;
  belay.script(id, [bash('cat a.txt > copy'), say('Forked.')]);
  await run.session.fork({ step: 1, id });
  const fork = await belay.follow(id, run.repo);
  await fork.reaches('paused');
  await eventually(async () => (await fork.file('a.txt')) === 'two\n');

  await fork.session.send('Copy it');
  await fork.reaches('done');
  expect(fork.requests()[0]).toMatchObject({
    turns: 1,
    lastUserText: expect.stringMatching(/files have moved.*Copy it/s),
  });
  expect([fork.landed('copy'), run.landed('a.txt')]).toEqual(['two', 'three']);
});

test('in place, a rewind refuses to overwrite what the user has changed since', async () => {
  const run = await belay.start(twoSteps, { inPlace: true });
  await run.reaches('done');
  writeFiles(run.repo, { 'a.txt': 'mine\n' });
  await expect(run.session.rewind(1)).rejects.toThrow('You have changed a.txt');
  expect((await run.reaches('done')).steps).toBe(3);
  expect(readFileSync(join(run.repo, 'a.txt'), 'utf8')).toBe('mine\n');
});

test('a sync brings in the base: the agent resolves conflicts, and verify runs again', async () => {
  const script = [
    bash('echo ours > a.txt'),
    say('Done.'),
    say('Nothing to do.'),
    bash('echo both > a.txt'),
    say('Merged.'),
  ];
  const run = await belay.start(script, { verify: 'true' });
  await run.reaches('done');
  await run.session.sync();
  expect((await run.reaches('done')).steps).toBe(2);

  const base = commitFiles(run.repo, { 'a.txt': 'theirs\n', 'b.txt': 'new\n' });
  expect((await run.session.changes()).baseMoved).toBe(1);
  await run.session.sync();
  await run.reaches('done');
  expect(run.requests()[3].lastUserText).toContain('still hold conflict markers: a.txt');
  expect([run.landed('a.txt'), run.landed('b.txt')]).toEqual(['both', 'new']);
  expect(git(run.repo, 'merge-base', 'main', `belay/${run.id}`)).toBe(base);
  expect(await run.session.changes()).toMatchObject({ baseMoved: 0, files: 1 });
  expect((await run.events('check-ended')).map(({ baseline }) => baseline)).toEqual([
    true,
    false,
    true,
    false,
  ]);
});
