import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { UsageError } from '../../../activities/system/errors.ts';
import { gitReadPaths, inspectRepo, workspaceFor } from '../../../activities/workspace/index.ts';
import { git, makeRepo, writeFiles } from '../../support/repo.ts';
import { eventually } from '../../support/wait.ts';
import { makeRunner } from './fixture.ts';

async function setUp() {
  const w = makeRunner();
  const checkout = makeRepo({ 'a.txt': 'one\n' });
  return {
    ...w,
    checkout,
    ws: workspaceFor(w.home, { repo: await inspectRepo(checkout), id: 'work', name: 'work', inPlace: false }),
  };
}

test('a restore that arrives again, steps later, changes nothing', async () => {
  const { runner, ws, root, read } = await setUp();
  const { checkpoint } = await runner.operate('create', 'createWorkspace', ws, undefined);
  writeFiles(root, { 'a.txt': 'two\n' });
  const taken = await runner.operate('takeCheckpoint', 'takeCheckpoint', ws, checkpoint, 'Step 1');
  await runner.operate('restore', 'restore', ws, checkpoint);
  expect(read('a.txt')).toBe('one\n');

  writeFiles(root, { 'a.txt': 'three\n' });
  await runner.shutdown();
  await runner.operate('restore', 'restore', ws, checkpoint);
  expect(await runner.operate('takeCheckpoint', 'takeCheckpoint', ws, checkpoint, 'Step 1')).toEqual(taken);
  expect(read('a.txt')).toBe('three\n');
});

test('an operation whose runner dies is run again', async () => {
  const { runner, ws, read, killRunner } = await setUp();
  const creating = runner.operate('create', 'createWorkspace', ws);
  await eventually(() => existsSync(join(ws.folder, 'state')));
  await killRunner();
  await creating;
  expect(read('a.txt')).toBe('one\n');
});

test('an error comes back as it was thrown, and the key works once its cause is fixed', async () => {
  const { runner, ws, checkout, read } = await setUp();
  git(checkout, 'branch', 'belay/work');
  const create = () => runner.operate('create', 'createWorkspace', ws);
  await expect(create()).rejects.toThrow(UsageError);
  await expect(create()).rejects.toThrow(/belay\/work already exists/);
  git(checkout, 'branch', '-D', 'belay/work');
  await create();
  expect(read('a.txt')).toBe('one\n');
});

test('git works in a sandboxed workspace, also after the workspace was rebuilt', async () => {
  const { runner, run, policy, ws, read } = await setUp();
  const { checkpoint } = await runner.operate('create', 'createWorkspace', ws);
  const sandbox = policy({ readable: await gitReadPaths(ws) });
  const commit = 'echo two >> a.txt; git add -A; git commit -qm Two; git log --format=%s; git status -s';
  expect(await run(commit, { sandbox })).toMatchObject({ code: 0, output: 'Two\nStart\n' });
  await runner.operate('remove', 'removeWorkspace', ws);
  await runner.operate('rebuild', 'ensureWorkspace', ws, checkpoint);
  expect(await run(commit, { sandbox })).toMatchObject({ code: 0, output: 'Two\nStart\n' });
  expect(read('a.txt')).toBe('one\ntwo\n');
});
