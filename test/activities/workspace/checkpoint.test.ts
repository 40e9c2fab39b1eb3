import { execFileSync } from 'node:child_process';
import {
  chmodSync,
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import {
  changedFiles,
  commitResult,
  diff,
  diffstat,
  lockFilesFingerprint,
  removeWorkspace,
  restore,
  restoreProtected,
  takeCheckpoint,
} from '../../../activities/workspace/index.ts';
import { commitFiles, git, makeFolder, makeRepo, writeFiles } from '../../support/repo.ts';
import { filesIn, gitWithCheckpoints, read, start } from './support.ts';

test('a checkpoint is new only when the files are, also after a job was killed', async () => {
  const s = await start(makeRepo({ a: '1\n', b: 'b\n' }));
  expect(await s.save({ a: '1\n' })).toEqual({ checkpoint: s.base, changed: false, notes: [], leftOut: [] });
  const { checkpoint } = await s.save({ a: '2\n', b: null, 'é c\n.txt': 'c\n' });
  expect(await s.save()).toMatchObject({ checkpoint, changed: false });

  writeFiles(s.ws.folder, { 'state/index.lock': '' });
  const again = await takeCheckpoint(s.ws, s.base, 'repeated');
  expect(await changedFiles(s.repo, s.base, again.checkpoint)).toEqual([
    { path: 'a', status: 'modified' },
    { path: 'b', status: 'deleted' },
    { path: 'é c\n.txt', status: 'added' },
  ]);
  expect(await diffstat(s.repo, s.base, checkpoint)).toEqual({ files: 3, insertions: 2, deletions: 2 });
  expect((await diff(s.repo, s.base, checkpoint, { paths: ['a'] })).text).toMatch(/-1\n\+2\n$/);
  expect(await diff(s.repo, s.base, checkpoint, { limit: 25 })).toEqual({
    text: 'diff --git a/a b/a\n',
    clipped: true,
  });
});

test('the fingerprint follows lock files and nothing else', async () => {
  const s = await start(makeRepo({ 'web/yarn.lock': '1' }));
  const fingerprint = async (files) => lockFilesFingerprint(s.repo, (await s.save(files)).checkpoint);
  const first = await fingerprint({});
  expect(await fingerprint({ a: '1' })).toBe(first);
  expect(await fingerprint({ 'web/yarn.lock': '2' })).not.toBe(first);
});

test('nested repositories and force-added files are in the checkpoint', async () => {
  const s = await start(makeRepo({ '.gitignore': '*.log\n' }));
  writeFiles(s.root, { 'pkg/a': '1', 'pkg/x.log': '', 'pkg/deep/b': '1', 'kept.log': '1' });
  for (const path of ['pkg', 'pkg/deep', 'empty']) git(s.root, 'init', path);
  git(s.root, 'add', '--force', 'kept.log');
  await s.save();
  expect(filesIn(s.dir, s.checkpoint)).toEqual(['.gitignore', 'kept.log', 'pkg/a', 'pkg/deep/b']);
  expect((await s.save()).changed).toBe(false);
  await s.save({ 'kept.log': '2' });
  expect(gitWithCheckpoints(s.dir, 'show', `${s.checkpoint}:kept.log`)).toBe('2');
});

test('odd files never fail a checkpoint, and a restore undoes them all', async () => {
  const s = await start(makeRepo({ 'dir/a': '1', file: '1', pipe: '1', run: '1' }));
  const outside = makeFolder();
  rmSync(join(s.root, 'dir'), { recursive: true });
  symlinkSync(outside, join(s.root, 'dir'));
  writeFiles(s.root, { file: null, 'file/inner': '1', pipe: null, huge: '' });
  execFileSync('mkfifo', [join(s.root, 'pipe')]);
  chmodSync(join(s.root, 'run'), 0o755);
  truncateSync(join(s.root, 'huge'), 2 ** 29);
  if (process.platform === 'linux') writeFileSync(Buffer.from(`${s.root}/caf\xe9`, 'latin1'), '1');
  expect((await s.save()).notes).toEqual([
    expect.stringContaining('pipe (not a regular file)'),
    expect.stringContaining('huge (over 256 MB)'),
  ]);
  expect(filesIn(s.dir, s.checkpoint).slice(-3)).toEqual(['dir', 'file/inner', 'run']);
  await restore(s.ws, s.base);
  expect(git(s.root, 'status', '--porcelain')).toBe('?? huge');
  expect(readdirSync(outside)).toEqual([]);
});

test('no hook, filter, monitor or signer runs, whoever configured it', async () => {
  const dir = makeRepo({ a: '1' });
  const marks = makeFolder();
  const configure = (repo, script) => {
    for (const key of [
      'core.fsmonitor',
      'filter.x.clean',
      'filter.x.smudge',
      'diff.x.textconv',
      'gpg.program',
    ]) {
      git(repo, 'config', key, script);
    }
    git(repo, 'config', 'core.hooksPath', '.');
    git(repo, 'config', 'commit.gpgsign', 'true');
  };
  configure(dir, './post-index-change');
  const s = await start(dir);
  const script = join(s.root, 'post-index-change');
  writeFileSync(script, `#!/bin/sh\ntouch ${marks}/ran\n`, { mode: 0o755 });
  git(s.root, 'init', 'pkg');
  configure(s.root, script);
  configure(join(s.root, 'pkg'), script);
  const { checkpoint } = await s.save({ '.gitattributes': '* filter=x diff=x', a: '2', 'pkg/b': '1' });
  await s.save({ a: '3' });
  await restore(s.ws, checkpoint);
  await commitResult(s.ws, checkpoint, 'Task');
  expect(read(s.root, 'a')).toBe('2');
  expect(readdirSync(marks)).toEqual([]);
});

test('edits inside a submodule are checkpointed, restored and named', async () => {
  const dir = makeRepo({ a: '1' });
  git(dir, '-c', 'protocol.file.allow=always', 'submodule', 'add', makeRepo({ lib: '1' }), 'vendor/sub');
  commitFiles(dir, {});
  const s = await start(dir);
  expect((await s.save()).changed).toBe(false);
  const { checkpoint, notes } = await s.save({ 'vendor/sub/lib': '2' });
  expect(notes).toEqual([expect.stringContaining('submodule vendor/sub')]);
  await commitResult(s.ws, checkpoint, 'Task');
  git(join(dir, 'vendor/sub'), 'gc', '--quiet', '--prune=now');
  const link = git(dir, 'rev-parse', 'belay/s:vendor/sub');
  expect(git(join(dir, 'vendor/sub'), 'show', `${link}:lib`)).toBe('2');
  expect(git(dir, 'status', '--porcelain')).toBe('');
  expect((await s.save({ 'vendor/sub/lib': '1' })).notes).toEqual([]);
  expect(await changedFiles(s.repo, s.base, s.checkpoint)).toEqual([]);

  rmSync(join(s.root, 'vendor'), { recursive: true });
  await restore(s.ws, checkpoint);
  expect(git(join(s.root, 'vendor/sub'), 'status', '--porcelain')).toBe(' M lib');
  expect((await takeCheckpoint(s.ws, checkpoint, 'step')).changed).toBe(false);

  writeFiles(dir, { 'vendor/sub/lib': 'user' });
  const inPlace = await start(dir, { id: 'here', inPlace: true });
  await inPlace.save({ 'vendor/sub/lib': 'agent' });
  await restore(inPlace.ws, inPlace.base);
  expect(read(dir, 'vendor/sub/lib')).toBe('user');
});

test('a slot moves to another tip with its HEAD, and keeps only what that tip ignores', async () => {
  const s = await start(makeRepo({ '.gitignore': 'cache\n', a: '1' }), { branch: false });
  await s.save({ '.gitignore': 'cache\nhidden\n', cache: '1', hidden: '1', b: '1' });
  const tip = commitFiles(s.dir, { a: '2' });
  await restore(s.ws, tip);
  expect(git(s.root, 'rev-parse', 'HEAD')).toBe(tip);
  expect(git(s.root, 'status', '--porcelain', '--ignored')).toBe('!! cache');
  expect(git(s.dir, 'branch', '--list', 'belay/*')).toBe('');
});

test('protected paths are put back, even files that a new ignore rule hides', async () => {
  const s = await start(makeRepo({ '.gitignore': '*.pyc\n', 'test/a': '1', 'test/b': '1', src: '1' }));
  await s.save({ 'test/a': '2', 'test/b': null, 'test/.new': '1', src: '2' });
  writeFiles(s.root, { '.gitignore': '*.pyc\nhidden\n', 'test/hidden': '1', 'test/cache/a.pyc': '' });
  expect(await restoreProtected(s.ws, s.base, ['./test/'])).toEqual([
    'test/.new',
    'test/a',
    'test/b',
    'test/hidden',
  ]);
  expect(git(s.root, 'status', '--porcelain', '--ignored')).toBe(' M .gitignore\n M src\n!! test/cache/');
  expect(await restoreProtected(s.ws, s.base, ['test/**'])).toEqual([]);
  expect((await s.save()).changed).toBe(true);
});

test('a submodule is put back if a protected file in it has changed, and only then', async () => {
  const dir = makeRepo({ a: '1' });
  git(dir, '-c', 'protocol.file.allow=always', 'submodule', 'add', makeRepo({ src: '1', test: '1' }), 'lib');
  commitFiles(dir, {});
  const s = await start(dir);
  await s.save({ 'lib/src': '2' });
  expect(await restoreProtected(s.ws, s.base, ['lib/test'])).toEqual([]);
  writeFiles(s.root, { 'lib/test': '2' });
  expect(await restoreProtected(s.ws, s.base, ['**/test'])).toEqual(['lib']);
  expect([read(s.root, 'lib/src'), read(s.root, 'lib/test')]).toEqual(['1', '1']);
});

test('in place, the index and HEAD are left alone, and so is what the user has changed', async () => {
  const dir = makeRepo({ '.gitignore': '*.log', a: '1', b: '1' });
  writeFiles(dir, { 'logs/x.log': '' });
  const index = readFileSync(join(dir, '.git/index'));
  const s = await start(dir, { inPlace: true });
  await s.save({ a: 'agent', 'logs/new': 'agent' });
  writeFiles(dir, { a: 'user', b: 'user' });
  await expect(restore(s.ws, s.base)).rejects.toThrow('You have changed a since');
  expect(read(dir, 'logs/new')).toBe('agent');

  writeFiles(dir, { a: 'agent' });
  await restore(s.ws, s.base);
  await restore(s.ws, s.base);
  await removeWorkspace(s.ws);
  expect([read(dir, 'a'), read(dir, 'b'), existsSync(join(dir, 'logs/new'))]).toEqual(['1', 'user', false]);
  expect(readFileSync(join(dir, '.git/index'))).toEqual(index);
  expect(git(dir, 'rev-parse', 'HEAD')).toBe(s.base);
});
