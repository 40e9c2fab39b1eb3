import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { commitResult, mergeResult } from '../../../activities/workspace/index.ts';
import { commitFiles, git, makeRepo, writeFiles } from '../../support/repo.ts';
import { read, start } from './support.ts';

/** A checkout whose session has changed `a`, with an uncommitted change of the user's in `mine`. */
async function finished(meanwhile) {
  const s = await start(makeRepo({ a: '1', mine: '1' }));
  git(s.dir, 'config', 'user.name', 'Test');
  git(s.dir, 'config', 'user.email', 'test@example.com');
  await commitResult(s.ws, (await s.save({ a: '2' })).checkpoint, 'Task');
  commitFiles(s.dir, meanwhile, 'Meanwhile');
  writeFiles(s.dir, { mine: 'unsaved' });
  return s.dir;
}

test.each([false, true])(
  'a merge (squash: %s) happens once or backs out, keeping uncommitted work',
  async (squash) => {
    const dir = await finished({ b: '1' });
    mkdirSync(join(dir, '.git/hooks'));
    writeFileSync(join(dir, '.git/hooks/commit-msg'), '#!/bin/sh\necho no ticket\nexit 1\n', { mode: 0o755 });
    await expect(mergeResult(dir, 's', { squash })).rejects.toThrow('no ticket');
    expect(git(dir, 'status', '--porcelain')).toBe(' M mine');

    writeFiles(dir, { '.git/hooks/commit-msg': null });
    expect((await mergeResult(dir, 's', { squash })).kind).toBe('merged');
    expect(git(dir, 'log', '-1', '--format=%s')).toBe(squash ? 'Task' : "Merge branch 'belay/s'");
    expect([read(dir, 'a'), read(dir, 'mine')]).toEqual(['2', 'unsaved']);
    expect(await mergeResult(dir, 's', { squash })).toEqual({ kind: 'up-to-date' });
  },
);

test('a hook that refuses without a word is named as the likely cause', async () => {
  const dir = await finished({ b: '1' });
  mkdirSync(join(dir, '.git/hooks'));
  writeFileSync(join(dir, '.git/hooks/pre-commit'), '#!/bin/sh\nexit 1\n', { mode: 0o755 });
  await expect(mergeResult(dir, 's', { squash: true })).rejects.toThrow('look at your commit hooks');
});

test('a conflict, or a change of the user in the way, leaves the checkout as it was', async () => {
  const dir = await finished({ a: '3' });
  expect(await mergeResult(dir, 's')).toEqual({ kind: 'conflict', paths: ['a'] });
  expect(git(dir, 'status', '--porcelain')).toBe(' M mine');

  git(dir, 'reset', 'HEAD~');
  await expect(mergeResult(dir, 's')).rejects.toThrow('would be overwritten');
  git(dir, 'add', 'mine');
  await expect(mergeResult(dir, 's', { squash: true })).rejects.toThrow('You have staged mine');
  expect([read(dir, 'a'), read(dir, 'mine')]).toEqual(['3', 'unsaved']);
  await expect(mergeResult(dir, 'other')).rejects.toThrow('no work from other');
});

const HOOKS = [
  'pre-commit',
  'pre-merge-commit',
  'prepare-commit-msg',
  'commit-msg',
  'post-commit',
  'post-merge',
];

test.each([
  [{}, 'Task', ['post-merge']],
  [
    { message: '-feat: it' },
    '-feat: it',
    ['pre-merge-commit', 'prepare-commit-msg', 'commit-msg', 'post-merge'],
  ],
  [
    { squash: true, message: 'feat: it' },
    'feat: it',
    ['post-merge', 'pre-commit', 'prepare-commit-msg', 'commit-msg', 'post-commit'],
  ],
])('a merge with %j ends at the commit "%s", and runs the hooks %j', async (style, subject, hooks) => {
  const s = await start(makeRepo({ a: '1' }));
  git(s.dir, 'config', 'user.name', 'Test');
  git(s.dir, 'config', 'user.email', 'test@example.com');
  mkdirSync(join(s.dir, '.git/hooks'));
  for (const hook of HOOKS) {
    const script = `#!/bin/sh\necho ${hook} >> '${s.dir}/.git/ran'\n`;
    writeFileSync(join(s.dir, '.git/hooks', hook), script, { mode: 0o755 });
  }
  await commitResult(s.ws, (await s.save({ a: '2' })).checkpoint, 'Task');
  await expect(mergeResult(s.dir, 's', { message: ' ' })).rejects.toThrow('The message is empty');
  await mergeResult(s.dir, 's', style);
  expect(git(s.dir, 'log', '-1', '--format=%s')).toBe(subject);
  expect(read(s.dir, '.git/ran').trim().split('\n')).toEqual(hooks);
});
