import { chmodSync, mkdirSync, readdirSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { changesJob } from '../../../activities/runner/jobs.ts';
import { Records } from '../../../activities/runner/records.ts';
import { makeFolder, writeFiles } from '../../support/repo.ts';
import { makeRunner } from './fixture.ts';

function edits(root, files, note = 'Edited.') {
  const bytes = (text) => (text === undefined ? undefined : Buffer.from(text));
  const changes = Object.entries(files).map(([name, [before, after]]) => ({
    path: join(root, name),
    before: bytes(before),
    after: bytes(after),
  }));
  return changesJob(root, changes, note);
}

test('changes keep the mode, make folders, and are not made again by a late attempt', async () => {
  const { runner, root, read } = makeRunner();
  writeFiles(root, { 'run.sh': 'old', empty: '' });
  chmodSync(join(root, 'run.sh'), 0o755);
  const job = edits(root, { 'run.sh': ['old', 'new'], 'a/b/c': [undefined, 'made'], empty: ['', 'full'] });
  expect(await runner.recallChanges('key')).toBeUndefined();
  expect(await runner.run('key', job)).toEqual({ status: 'applied', note: 'Edited.' });
  expect(['run.sh', 'a/b/c', 'empty'].map(read)).toEqual(['new', 'made', 'full']);
  expect(statSync(join(root, 'run.sh')).mode & 0o777).toBe(0o755);

  writeFiles(root, { 'run.sh': 'old' });
  expect(await runner.run('key', job)).toMatchObject({ status: 'applied' });
  expect(read('run.sh')).toBe('old');
});

test('a new runner finishes changes that were half made', async () => {
  const { runner, run, root, paths, read, killRunner } = makeRunner();
  await run('true');
  await killRunner();
  const intent = edits(root, { a: ['x', 'xx'], b: ['y', 'yy'] });
  await new Records(paths.jobs).write('key', { intent });
  writeFiles(root, { a: 'xx', b: 'y', '.belay-draft-1': 'y' });
  expect(await runner.recallChanges('key')).toEqual({ status: 'applied', note: 'Edited.' });
  expect(readdirSync(root).map(read)).toEqual(['xx', 'yy']);
});

test('a new runner finishes a move, with the mode, and leaves no empty folder', async () => {
  const { runner, root, paths, read } = makeRunner();
  writeFiles(root, { 'old/deep/run.sh': 'x', user: 'new' });
  chmodSync(join(root, 'old/deep/run.sh'), 0o755);
  const [before, after] = [Buffer.from('x'), Buffer.from('y')];
  const intent = changesJob(root, [
    { path: join(root, 'user'), before: Buffer.from('old'), after: Buffer.from('new') },
    { path: join(root, 'old/deep/run.sh'), before, after, moveTo: join(root, 'new/run.sh') },
  ]);
  mkdirSync(paths.jobs, { recursive: true });
  await new Records(paths.jobs).write('key', { intent });
  expect(await runner.recallChanges('key')).toMatchObject({ status: 'applied' });
  expect([readdirSync(root), read('new/run.sh')]).toEqual([['new', 'user'], 'y']);
  expect(statSync(join(root, 'new/run.sh')).mode & 0o777).toBe(0o755);
});

test('nothing is written when a file has changed meanwhile, leads outside, or is a folder', async () => {
  const { runner, root, read } = makeRunner();
  const outside = makeFolder();
  symlinkSync(outside, join(root, 'link'));
  writeFiles(root, { a: 'old', b: 'surprise', 'folder/file': '' });
  const problem = async (name, change) =>
    (await runner.run(name, edits(root, { a: ['old', 'new'], [name]: change }))).problem;
  expect(await problem('b', ['old', 'new'])).toMatch(/b has changed/);
  expect(await problem('link/deep/c', [undefined, 'new'])).toMatch(/outside the workspace/);
  expect(await problem('folder', [undefined, 'new'])).toMatch(/not a regular file/);
  // Only the attempt to write it shows that this one cannot be made.
  symlinkSync('nowhere', join(root, 'dangling'));
  expect(await problem('dangling/c', [undefined, 'new'])).toMatch(/dangling/);
  expect([read('a'), readdirSync(outside)]).toEqual(['old', []]);
  expect(readdirSync(root)).toEqual(['a', 'b', 'dangling', 'folder', 'link']);
});
