import { join } from 'node:path';
import {
  applyOnto,
  baseMoved,
  commitResult,
  moveTip,
  restore,
  syncWorkspace,
  unresolvedConflicts,
} from '../../../activities/workspace/index.ts';
import { commitFiles, git, makeRepo, writeFiles } from '../../support/repo.ts';
import { filesIn, read, start } from './support.ts';

test('each finished task is one commit, however often it is asked for, and the checkout is untouched', async () => {
  const s = await start(makeRepo({ a: '1' }));
  expect(await commitResult(s.ws, s.checkpoint, 'Nothing')).toMatchObject({ tip: s.base });
  await s.save({ a: '2' });
  await s.save({ b: '1' });
  const first = await commitResult(s.ws, s.checkpoint, 'First');
  expect(await commitResult(s.ws, s.checkpoint, 'First')).toEqual(first);
  await s.save({ a: null });
  writeFiles(join(s.dir, '.git'), { 'refs/belay/s/tip.lock': '' });
  await commitResult(s.ws, s.checkpoint, 'Second');
  expect(git(s.dir, 'log', '--format=%s', 'belay/s')).toBe('Second\nFirst\nStart');
  expect(filesIn(s.dir, 'belay/s')).toEqual(['b']);
  expect(git(s.dir, 'status', '--porcelain', '--branch')).toBe('## main');
});

test('the branch waits while it is checked out, and stays where the user has changed it', async () => {
  const s = await start(makeRepo({ a: '1' }));
  git(s.dir, 'switch', 'belay/s');
  await s.save({ a: '2' });
  const { tip, note } = await commitResult(s.ws, s.checkpoint, 'Task');
  expect(note).toContain(`checked out in ${s.dir},`);
  expect(git(s.dir, 'rev-parse', 'belay/s')).toBe(s.base);
  git(s.dir, 'switch', 'main');
  expect(await commitResult(s.ws, s.checkpoint, 'Task')).toMatchObject({ tip });

  git(s.dir, 'branch', '--force', 'belay/s', 'main');
  await s.save({ a: '3' });
  expect((await commitResult(s.ws, s.checkpoint, 'More')).note).toMatch(/changed.*refs\/belay\/s\/tip/);
  expect(git(s.dir, 'rev-parse', 'belay/s')).toBe(s.base);
});

test('a sync leaves markers, and the next result descends from the new base', async () => {
  const s = await start(makeRepo({ a: '1\n' }));
  await s.save({ a: 'ours\n' });
  const first = await commitResult(s.ws, s.checkpoint, 'First');
  const main = commitFiles(s.dir, { a: 'theirs\n', b: 'new' });
  expect(await baseMoved(s.repo)).toBe(1);

  await syncWorkspace(s.ws, s.checkpoint);
  const synced = await syncWorkspace(s.ws, s.checkpoint);
  expect(synced).toMatchObject({ base: main, conflicts: ['a'] });
  expect(read(s.root, 'a')).toMatch(/^<{7} .*\nours\n={7}\ntheirs\n>{7} .*\n$/);
  expect(await unresolvedConflicts(s.repo, synced.checkpoint, ['a'])).toEqual(['a']);
  s.checkpoint = synced.checkpoint;
  await s.save({ a: 'both\n' });
  expect(await unresolvedConflicts(s.repo, s.checkpoint, ['a'])).toEqual([]);
  expect((await syncWorkspace(s.ws, s.checkpoint)).checkpoint).toBe(s.checkpoint);

  const { tip } = await commitResult(s.ws, s.checkpoint, 'Sync');
  expect(git(s.dir, 'log', '-1', '--format=%P', tip)).toBe(`${first.tip} ${main}`);
  expect(await baseMoved(s.repo, synced.base)).toBe(0);
  await expect(syncWorkspace(s.ws, s.checkpoint, 'nope')).rejects.toThrow('has no nope');
});

test('a result after a rewind to before a sync does not revert what the base gained', async () => {
  const s = await start(makeRepo({ a: '1' }));
  const { checkpoint } = await s.save({ a: '2' });
  commitFiles(s.dir, { b: 'new' });
  await commitResult(s.ws, (await syncWorkspace(s.ws, checkpoint)).checkpoint, 'Synced');
  await restore(s.ws, checkpoint);
  await commitResult(s.ws, checkpoint, 'Rewound');
  expect(git(s.dir, 'diff', '--name-only', 'main...belay/s')).toBe('a');
});

test('units land one commit each, a conflict is named, and a stale tip is refused', async () => {
  const s = await start(makeRepo({ a: '1', b: '1' }));
  const unit = async (files) => {
    await restore(s.ws, (s.checkpoint = s.base));
    return { base: s.base, checkpoint: (await s.save(files)).checkpoint };
  };
  const [a, b, clash] = [await unit({ a: '2' }), await unit({ b: '2' }), await unit({ a: '3' })];
  const one = await applyOnto(s.repo, s.base, a, 'A');
  const two = await applyOnto(s.repo, one.commit, b, 'B');
  expect(await applyOnto(s.repo, two.commit, a, 'Again')).toEqual(two);
  expect(await applyOnto(s.repo, two.commit, clash, 'C')).toEqual({ kind: 'conflict', paths: ['a'] });
  await moveTip(s.repo, 's', s.base, two.commit);
  await moveTip(s.repo, 's', s.base, two.commit);
  await expect(moveTip(s.repo, 's', s.base, one.commit)).rejects.toThrow('no longer at');
  expect(git(s.dir, 'log', '--format=%s', 'belay/s')).toBe('B\nA\nStart');
  expect(git(s.dir, 'show', 'belay/s:a', 'belay/s:b')).toBe('22');
});
