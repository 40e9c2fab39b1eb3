import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { call, reply, say } from '../../src/testing/index.ts';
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

const undo = (step) => call('undo', { step });
const write = (path, content) => call('write', { path, content });

test('the agent goes back to the files of a step and forward again, and its subagent undoes only its own work', async () => {
  const run = await belay.start(({ session, turns }) => {
    const delegate = call('delegate', { agent: 'coder', task: 'Try' });
    const parent = [...twoSteps.slice(0, 2), undo(9), undo(1), undo(3), reply(write('kept', 'x'), delegate)];
    const child = [reply(write('tried', 'x'), undo(0))];
    return (session.includes('.coder') ? child : parent)[turns] ?? say('Done.');
  });
  await run.reaches('done');
  const requests = run.requests();
  expect(requests.slice(1, 5).map(({ lastUserText }) => /step \d/.exec(lastUserText)?.[0])).toEqual([
    'step 1',
    'step 2',
    undefined,
    'step 4',
  ]);
  expect(requests.slice(3, 5).map(({ results }) => results[0].text)).toEqual([
    expect.stringMatching(/^No step 9 .*\n0: the start\n1: .*echo two.*\n2: .*echo three.*$/),
    'Your files are back at step 1.\nChanged: a.txt\nDeleted: extra\nTo reverse this, undo to step 3.',
  ]);
  expect(git(run.repo, 'ls-tree', '--name-only', `belay/${run.id}`)).toBe('a.txt\nextra\nkept');
  expect(run.landed('a.txt')).toBe('three');
});

test("an undo is approved as an edit is, spares protected files, and in place keeps the user's edits", async () => {
  const script = [write('a.txt', 'two\n'), undo(0), bash('touch locked'), undo(0), say('Done.')];
  const run = await belay.start(script, { inPlace: true, mode: 'ask', protect: ['locked'], guard: 'off' });
  const approve = async (detail) => {
    await eventually(async () => (await run.asks('tool')).detail.includes(detail));
    await run.session.approve();
  };
  await run.asks('tool');
  writeFiles(run.repo, { 'mine.txt': 'mine\n' });
  for (const detail of ['+two', '-two\n+one', 'touch locked']) await approve(detail);
  await run.reaches('done');
  expect([await run.file('a.txt'), await run.file('mine.txt')]).toEqual(['one\n', 'mine\n']);
  expect([2, 4].map((index) => run.requests()[index].results[0].text)).toEqual([
    expect.stringContaining("Changed: a.txt\nLeft alone, since the changes may be the user's: mine.txt"),
    expect.stringContaining('Not allowed. locked is protected'),
  ]);
});
