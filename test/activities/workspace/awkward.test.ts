// Files and repositories that must neither wedge a checkpoint nor bloat the user's repository.
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync, renameSync, rmSync, truncateSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { untilGivenUp } from '../../../activities/system/give-up.ts';
import { git as runGit } from '../../../activities/workspace/git.ts';
import {
  changedFiles,
  commitResult,
  ensureWorkspace,
  removeWorkspace,
  restore,
  restoreProtected,
  syncWorkspace,
} from '../../../activities/workspace/index.ts';
import { dropPrunedRefs } from '../../../activities/workspace/pruned-refs.ts';
import { commitFiles, filesUnder, git, makeFolder, makeRepo, writeFiles } from '../../support/repo.ts';
import { filesIn, read, start } from './support.ts';

const changed = async (s) => (await changedFiles(s.repo, s.base, s.checkpoint)).map(({ path }) => path);

test.each(['.gitignore', '.gitattributes'])(
  'a pipe named %s holds up no checkpoint and no rewind',
  async (name) => {
    const s = await start(makeRepo({ a: '1' }));
    writeFiles(s.root, { 'sub/a': 'a' });
    execFileSync('mkfifo', [join(s.root, 'sub', name)]);
    expect((await s.save()).notes).toEqual([expect.stringContaining(`sub/${name} (a named pipe)`)]);
    expect(await changed(s)).toEqual(['sub/a']);
    await restore(s.ws, s.base);
    expect(existsSync(join(s.root, 'sub/a'))).toBe(false);
  },
);

test('a git that hangs is ended at its limit, or by a stop', async () => {
  const context = { cwd: makeRepo(), config: { 'alias.hang': '!exec sleep 20' } };
  await expect(runGit({ ...context, limitMs: 50 }, ['hang'])).rejects.toThrow('gave no answer');
  await expect(untilGivenUp(AbortSignal.timeout(50), () => runGit(context, ['hang']))).rejects.toThrow(
    /stop/i,
  );
});

test('paths that git refuses are left out and named once, and the rest is kept and can be rewound', async () => {
  const utf16 = Buffer.from('\ufeffold', 'utf16le');
  const s = await start(
    makeRepo({ '.gitattributes': '*.ps1 working-tree-encoding=UTF-16\n', 'old.ps1': utf16 }),
  );
  const files = { 'a.ps1': 'plain', 'old.ps1': 'plain', 'GIT~1/x': '1', b: '1', 'c/d.txt': '1' };
  const { notes, leftOut } = await s.save(files);
  expect(leftOut.sort()).toEqual(['GIT~1/x', 'a.ps1', 'old.ps1']);
  expect(notes.join()).toMatch(/a\.ps1 \(git refused: BOM is required/);
  expect(await changed(s)).toEqual(['b', 'c/d.txt']);
  expect(await s.save({ b: '2' })).toMatchObject({ notes: [], changed: true });
  await restore(s.ws, s.base);
  expect([existsSync(join(s.root, 'b')), read(s.root, 'old.ps1')]).toEqual([
    false,
    expect.not.stringContaining('plain'),
  ]);
});

test('a file that was stored before an attribute covered it is not rewritten, unless it is edited', async () => {
  const dir = makeRepo({ 'a.bat': 'a\r\n', 'mixed.bat': 'a\r\nb\n', 'b.sh': 'b\r\n', 'c.c': '$Id: old $\n' });
  writeFiles(dir, { '.gitattributes': '*.bat eol=crlf\n*.sh text eol=lf\n*.c ident\n' });
  git(dir, 'add', '.gitattributes');
  git(dir, 'commit', '--quiet', '--message=Attributes');
  const s = await start(dir);
  for (const name of ['a.bat', 'mixed.bat', 'b.sh', 'c.c']) utimesSync(join(s.root, name), 1, 1);
  await s.save({ other: '1' });
  expect(await changed(s)).toEqual(['other']);
  await s.save({ 'a.bat': 'b\r\n' });
  expect(await changed(s)).toEqual(['a.bat', 'other']);
});

test("only delivered work enters the user's repository", async () => {
  const s = await start(makeRepo({ a: '1' }));
  const objects = () => filesUnder(join(s.dir, '.git/objects')).length;
  const before = objects();
  await s.save({ binary: randomBytes(100_000), 'scratch/1': '1a', 'scratch/2': '2a' });
  await s.save({ binary: null, 'scratch/1': null, 'scratch/2': null, a: '2' });
  expect(objects()).toBe(before);
  await commitResult(s.ws, s.checkpoint, 'Task');
  // The file, the tree, the commit, and the last checkpoint as a commit on the base.
  expect(objects()).toBe(before + 4);
  git(s.dir, 'fsck', '--full');
  expect(git(s.dir, 'show', 'belay/s:a')).toBe('2');
});

test('a log that grows past the limit leaves the checkpoint, and a committed file keeps its last version', async () => {
  const s = await start(makeRepo({ data: '1' }));
  await s.save({ log: 'short' });
  for (const name of ['log', 'data']) truncateSync(join(s.root, name), 2 ** 30);
  expect((await s.save()).notes).toEqual([expect.stringContaining('data, log (over 256 MB)')]);
  expect(await changed(s)).toEqual([]);
});

test("a pruned branch costs a checkpoint nothing, and leaves the agent's git working", async () => {
  const dir = makeRepo({ a: '1' });
  git(dir, 'switch', '--quiet', '--create', 'topic');
  commitFiles(dir, { borrowed: 'from the topic' }, 'Topic');
  git(dir, 'switch', '--quiet', 'main');
  const s = await start(dir);
  await dropPrunedRefs(s.ws);
  await s.save({ borrowed: 'from the topic' });
  git(dir, 'branch', '-D', 'topic');
  git(dir, 'reflog', 'expire', '--expire=now', '--all');
  git(dir, 'gc', '--quiet', '--prune=now');
  await dropPrunedRefs(s.ws);
  expect(git(s.root, 'log', '--all', '--format=%s')).toBe('Start');
  await removeWorkspace(s.ws);
  await ensureWorkspace(s.ws, s.checkpoint);
  expect(read(s.root, 'borrowed')).toBe('from the topic');
});

test.each([
  ['all of it', () => true],
  ['all that `*` matches', (name) => !name.startsWith('.')],
])('a workspace that has lost %s is rebuilt', async (_, isLost) => {
  const s = await start(makeRepo({ a: '1', b: '1', 'c/d': '1' }));
  await s.save({ a: '2' });
  for (const name of readdirSync(s.root).filter(isLost)) rmSync(join(s.root, name), { recursive: true });
  expect((await ensureWorkspace(s.ws, s.checkpoint)).rebuilt).toBe(true);
  expect(read(s.root, 'a')).toBe('2');
});

test('work goes on in a repository that is cloned afresh, or the missing commit is explained', async () => {
  const origin = makeRepo({ a: '1' });
  const dir = makeFolder();
  const clone = () => {
    rmSync(dir, { recursive: true });
    git(origin, 'clone', '--quiet', '--no-local', '.', dir);
  };
  clone();
  const pushed = await start(dir);
  commitFiles(dir, { b: '1' }, 'Never pushed');
  const unpushed = await start(dir, { id: 'other' });
  await pushed.save({ a: '2' });
  clone();
  await commitResult(pushed.ws, (await pushed.save({ a: '3' })).checkpoint, 'Task');
  expect(git(dir, 'show', 'belay/s:a')).toBe('3');
  await expect(unpushed.save({ a: '2' })).rejects.toThrow('put the old clone back');
});

test("the repository's own settings and attributes hold for the agent's git", async () => {
  const dir = makeRepo({ a: '1\n' });
  git(dir, 'config', 'core.autocrlf', 'true');
  writeFiles(dir, { '.git/info/attributes': 'a -diff\n' });
  const s = await start(dir);
  expect([read(s.root, 'a'), git(s.root, 'config', 'core.autocrlf')]).toEqual(['1\r\n', 'true']);
  expect(git(s.root, 'check-attr', 'diff', 'a')).toBe('a: diff: unset');
});

test.each([[[]], [['--sparse-index']]])(
  'a sparse, blobless clone stays so, and works offline %j',
  async (flags) => {
    const origin = makeRepo({
      'in/a': '1',
      'in/test': 't',
      'out/b': 'far',
      'out/deep/c': 'farther',
      top: 'top',
    });
    git(origin, 'config', 'uploadpack.allowFilter', 'true');
    const dir = makeFolder();
    git(origin, 'clone', '--quiet', '--filter=blob:none', '--sparse', `file://${origin}`, dir);
    git(dir, 'sparse-checkout', 'set', ...flags, 'in');
    commitFiles(origin, { 'out/b': 'moved on' });
    git(dir, 'pull', '--quiet');
    commitFiles(origin, { 'out/b': 'and on' });
    git(dir, 'fetch', '--quiet');
    renameSync(join(origin, '.git'), join(origin, 'offline'));
    writeFiles(dir, { top: 'dirty' });

    const s = await start(dir, { dirty: true });
    expect(readdirSync(s.root).sort()).toEqual(['.git', 'in', 'top']);
    const { checkpoint } = await s.save({ 'in/a': '2', 'in/test': 'x', 'out/new': 'new' });
    git(s.root, 'commit', '--quiet', '--all', '--message=Mine');
    expect(await restoreProtected(s.ws, s.base, ['in/test'])).toEqual(['in/test']);
    await restore(s.ws, s.base);
    expect(git(s.root, 'status', '--porcelain')).toBe('');
    s.checkpoint = (await syncWorkspace(s.ws, checkpoint, 'origin/main')).checkpoint;
    expect(readdirSync(join(s.root, 'out'))).toEqual(['new']);
    await commitResult(s.ws, (await s.save({ 'in/a': '3' })).checkpoint, 'Task');
    expect(filesIn(dir, 'belay/s')).toEqual(['in/a', 'in/test', 'out/b', 'out/deep/c', 'out/new', 'top']);
  },
);
