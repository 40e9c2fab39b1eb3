import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import {
  branchName,
  createWorkspace,
  ensureWorkspace,
  gitReadPaths,
  inspectRepo,
  removeWorkspace,
  restore,
  workspaceEnvironment,
} from '../../../activities/workspace/index.ts';
import { commitFiles, git, makeFolder, makeRepo, writeFiles } from '../../support/repo.ts';
import { filesIn, gitWithCheckpoints, read, start } from './support.ts';

test('what cannot work is refused with its fix', async () => {
  await expect(inspectRepo(makeFolder())).rejects.toThrow('git init');
  await expect(inspectRepo(join(makeFolder(), 'gone'))).rejects.toThrow('is not a folder');
  const dir = makeRepo({ a: '1' });
  await expect(start(dir, { copy: ['../x'] })).rejects.toThrow('stays inside');
  git(dir, 'branch', 'belay/s');
  await expect(start(dir)).rejects.toThrow('belay/s already exists');
  git(dir, 'branch', '-m', 'belay/s', 'belay');
  await expect(inspectRepo(dir)).rejects.toThrow('git branch -m belay');
});

test('any id makes a valid branch of its own', () => {
  const ids = ['fix-k3f9', 'at-10:00', 'at-10_00', '../x.lock', '', '-x', 'é'.repeat(300)];
  const names = ids.map(branchName);
  expect(names[0]).toBe('belay/fix-k3f9');
  expect(new Set(names).size).toBe(ids.length);
  for (const name of names) expect(name).toMatch(/^belay\/[\w-]{1,90}$/);
});

test('uncommitted changes are left behind and named, or taken along by --dirty', async () => {
  const dir = makeRepo({ a: '1', gone: '1' });
  writeFiles(dir, { a: '2', gone: null, added: '1' });
  const index = readFileSync(join(dir, '.git/index'));
  const clean = await start(dir);
  expect(clean.repo.notes).toEqual([expect.stringContaining('3 uncommitted changes')]);
  expect(read(clean.root, 'a')).toBe('1');

  const dirty = await start(dir, { id: 'dirty', dirty: true });
  expect(filesIn(dir, 'belay/dirty')).toEqual(['a', 'added']);
  expect(read(dirty.root, 'a')).toBe('2');
  expect(readFileSync(join(dir, '.git/index'))).toEqual(index);
});

test('a repository with no commit works, and the agent can commit with no identity configured', async () => {
  const s = await start(makeRepo());
  await s.save({ a: '1' });
  expect(filesIn(s.dir, s.checkpoint)).toEqual(['a']);
  execFileSync('sh', ['-c', 'git add a && git commit -qm Mine'], { cwd: s.root, env: process.env });
  expect(git(s.root, 'log', '-1', '--format=%an %s')).toBe('Belay Mine');
});

test('a subfolder of a linked worktree of a shallow clone works', async () => {
  const origin = makeRepo({ 'src/a': '1' });
  commitFiles(origin, { 'src/a': '2' }, 'Second');
  const [shallow, linked] = [makeFolder(), makeFolder()];
  git(origin, 'clone', '--depth=1', `file://${origin}`, shallow);
  git(shallow, 'worktree', 'add', '-b', 'topic', linked);
  commitFiles(linked, { 'src/a': '3' }, 'Unpushed');
  const s = await start(join(linked, 'src'));
  expect(s.repo).toMatchObject({ root: linked, subfolder: 'src', branch: 'topic' });
  expect(git(s.root, 'log', '--format=%s')).toBe('Unpushed\nSecond');
  expect(git(s.root, 'status', '--porcelain')).toBe('');
  expect(await gitReadPaths(s.ws)).toContain(join(shallow, '.git/objects'));
});

test("uncommitted changes are taken along through the user's filters, so a secret is not stored bare", async () => {
  const dir = makeRepo();
  for (const way of ['clean', 'smudge']) git(dir, 'config', `filter.hide.${way}`, 'tr a-z n-za-m');
  commitFiles(dir, { '.gitattributes': '*.key filter=hide\n', 'a.key': 'old' });
  writeFiles(dir, { 'a.key': 'secret', 'b.key': 'secret' });
  const s = await start(dir, { dirty: true });
  for (const name of ['a.key', 'b.key'])
    expect([git(dir, 'show', `belay/s:${name}`), read(s.root, name)]).toEqual(['frperg', 'frperg']);
});

test('LFS files are whole in the workspace and pointers in checkpoints', async () => {
  const dir = makeRepo();
  git(dir, 'lfs', 'install', '--local', '--skip-repo');
  commitFiles(dir, { '.gitattributes': '*.bin filter=lfs -text\n', 'a.bin': 'old' });
  const s = await start(dir);
  expect(read(s.root, 'a.bin')).toBe('old');
  expect(git(s.root, 'status', '--porcelain')).toBe('');
  await s.save({ 'a.bin': 'newer' });
  expect(gitWithCheckpoints(dir, 'show', `${s.checkpoint}:a.bin`)).toContain('oid sha256:');
  await removeWorkspace(s.ws);
  await ensureWorkspace(s.ws, s.checkpoint);
  expect(read(s.root, 'a.bin')).toBe('newer');
});

test('node_modules and named files are copied in, and never reach a checkpoint', async () => {
  const dir = makeRepo({ '.gitignore': 'node_modules\n.env*\ndist\n', 'pkg/a': '1', 'web/a': '1' });
  const copied = { 'node_modules/x/i.js': '1', 'pkg/node_modules/y/i.js': '1', '.env.test': 'secret' };
  const left = { 'web/.env': 'secret', 'dist/out': '1' };
  writeFiles(dir, { ...copied, ...left });
  const s = await start(dir, { copy: ['.env.*', 'missing'] });
  const present = Object.keys({ ...copied, ...left }).filter((path) => existsSync(join(s.root, path)));
  expect(present).toEqual(Object.keys(copied));
  expect(s.notes).toEqual([
    expect.stringContaining('missing'),
    expect.stringContaining('workspace: web/.env.'),
  ]);
  await s.save({ '.gitignore': null });
  expect(filesIn(dir, s.checkpoint)).toEqual(['pkg/a', 'web/a']);
  await restore(s.ws, s.base);
  expect(read(s.root, '.env.test')).toBe('secret');
});

test('a half-made or deleted workspace is built again, even after garbage collection', async () => {
  const s = await start(makeRepo({ a: '1' }));
  rmSync(join(s.ws.folder, 'state/ready'));
  writeFiles(s.root, { a: 'half' });
  expect(await createWorkspace(s.ws)).toMatchObject({ base: s.base });
  expect(read(s.root, 'a')).toBe('1');

  const { checkpoint } = await s.save({ a: '2' });
  expect((await ensureWorkspace(s.ws, checkpoint)).rebuilt).toBe(false);
  await restore(s.ws, s.base);
  await removeWorkspace(s.ws);
  git(s.dir, 'gc', '--quiet', '--prune=now');
  expect((await ensureWorkspace(s.ws, checkpoint)).rebuilt).toBe(true);
  expect(git(s.root, 'status', '--porcelain', '--branch')).toBe('## belay/s\n M a');
});

test('PATH and editable installs lead to the workspace, or the cause is named', async () => {
  const dir = makeRepo({ '.gitignore': '.venv', 'bin/tool': '', 'src/app.py': '' });
  const site = '.venv/lib/python3.12/site-packages';
  writeFiles(dir, {
    '.venv/pyvenv.cfg': '',
    '.venv/bin/python': '',
    [`${site}/_app.pth`]: `import os\r\n${dir}/src\r\n`,
    [`${site}/__editable___x_finder.py`]: `MAPPING: dict[str, str] = {'x': '${dir}/lib/x', 'y': '${dir}/odd'}`,
  });
  const { ws, root } = await start(dir);
  const { env, notes } = await workspaceEnvironment(ws, { PATH: `${dir}/bin:${dir}/.venv/bin:/usr/bin` });
  expect(env.PATH).toBe(`${root}/bin:${root}/.venv/bin:/usr/bin`);
  expect(env.PYTHONPATH.split(':').sort()).toEqual([`${root}/lib`, `${root}/src`]);
  expect(notes).toEqual([expect.stringContaining('import y from your checkout')]);
});
