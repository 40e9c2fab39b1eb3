import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { logAgentEdits } from '../../../activities/workspace/agent-edits.ts';
import { peekTree } from '../../../activities/workspace/checkpoint.ts';
import { nestedChanges } from '../../../activities/workspace/nested-changes.ts';
import { syncWorkspace } from '../../../activities/workspace/sync.ts';
import { applyUndo, planUndo } from '../../../activities/workspace/undo.ts';
import { bookkeeping } from '../../../activities/workspace/workspace.ts';
import { commitFiles, git, makeRepo, writeFiles } from '../../support/repo.ts';
import { read, start } from './support.ts';

const FILES = { 'a.txt': 'a\n', 'b.txt': 'b\n' };
const filesOf = ({ base, checkpoint }) => ({ base, checkpoint });
const plan = (session, target) => planUndo(session.ws, filesOf(session), target);
const contents = ({ root }, ...paths) =>
  paths.map((path) => (existsSync(join(root, path)) ? read(root, path) : undefined));

/** A step in which the agent writes these files. */
async function step(session, files) {
  const before = await peekTree(session.ws, session.checkpoint);
  writeFiles(session.root, files);
  await logAgentEdits(session.ws, before);
  await session.save();
  return filesOf(session);
}

test('an undo brings back, changes and deletes files, also those that no checkpoint holds, and can be undone', async () => {
  const session = await start(makeRepo(FILES));
  const origin = filesOf(session);
  const first = await step(session, {
    'a.txt': 'a\r\n2',
    'b.txt': null,
    'new/c.txt': 'c',
    '.gitignore': 'out',
  });
  writeFiles(session.root, { 'd.txt': 'd', out: 'built' });

  const undo = await plan(session, origin);
  expect(undo).toMatchObject({ kind: 'ready', kept: [], unsaved: ['d.txt'] });
  expect(
    (await nestedChanges(session.repo, undo.from, undo.to)).map(({ status, path }) => `${status} ${path}`),
  ).toEqual(['D .gitignore', 'M a.txt', 'A b.txt', 'D d.txt', 'D new/c.txt']);
  expect(await applyUndo(session.ws, undo)).toEqual({ kind: 'undone', unignored: ['out'] });
  expect(contents(session, 'a.txt', 'b.txt', 'new', 'd.txt')).toEqual(['a\n', 'b\n', undefined, undefined]);

  await session.save();
  await applyUndo(session.ws, await plan(session, first));
  expect(contents(session, 'a.txt', 'b.txt', 'new/c.txt')).toEqual(['a\r\n2', undefined, 'c']);
});

test('an undo changes nothing if a file has changed since its plan, but finishes what a dead runner began', async () => {
  const session = await start(makeRepo(FILES));
  const origin = filesOf(session);
  await step(session, { 'a.txt': '2', 'b.txt': '2' });
  const undo = await plan(session, origin);
  writeFiles(session.root, { 'a.txt': '', 'other.txt': 'later' });
  expect(await applyUndo(session.ws, undo)).toEqual({ kind: 'stale', paths: ['a.txt'] });
  expect(contents(session, 'a.txt', 'b.txt')).toEqual(['', '2']);

  writeFileSync(bookkeeping(session.ws, 'undoing'), undo.from + undo.to);
  for (let attempt = 0; attempt < 2; attempt++) {
    expect((await applyUndo(session.ws, undo)).kind).toBe('undone');
    expect(contents(session, 'a.txt', 'b.txt', 'other.txt')).toEqual(['a\n', 'b\n', 'later']);
  }
});

test("an undo to before a sync keeps the base's commits, or is refused if they conflict", async () => {
  const session = await start(makeRepo(FILES));
  const harmless = await step(session, { 'a.txt': '1' });
  const conflicting = await step(session, { 'a.txt': '2', 'b.txt': 'ours' });
  commitFiles(session.dir, { 'b.txt': 'theirs', 'c.txt': 'new' });
  Object.assign(session, await syncWorkspace(session.ws, session.checkpoint));

  expect(await plan(session, conflicting)).toEqual({ kind: 'conflict', paths: ['b.txt'] });
  await applyUndo(session.ws, await plan(session, harmless));
  expect(contents(session, 'a.txt', 'b.txt', 'c.txt')).toEqual(['1', 'theirs', 'new']);
});

test("in place, an undo leaves the user's edits alone, even those that a checkpoint has taken in", async () => {
  const session = await start(makeRepo(FILES), { inPlace: true });
  const origin = filesOf(session);
  await step(session, { 'a.txt': '1' });
  writeFiles(session.root, { 'b.txt': 'mine' });
  await step(session, { 'a.txt': '2', 'c.txt': 'c' });
  writeFiles(session.root, { 'notes.txt': 'mine too' });

  const undo = await plan(session, origin);
  expect(undo.kept).toEqual(['b.txt', 'notes.txt']);
  await applyUndo(session.ws, undo);
  expect(contents(session, 'a.txt', 'b.txt', 'c.txt', 'notes.txt')).toEqual([
    'a\n',
    'mine',
    undefined,
    'mine too',
  ]);
  expect(git(session.dir, 'status', '--porcelain')).toBe(' M b.txt\n?? notes.txt');
});

test('in place, an undo is refused if the user has changed one of the same files, or a folder in its way', async () => {
  const session = await start(makeRepo(FILES), { inPlace: true });
  const origin = filesOf(session);
  await step(session, { 'a.txt': '1' });
  writeFiles(session.root, { 'a.txt': '1, and mine' });
  const second = await step(session, { 'a.txt': '2, and mine' });
  expect(await plan(session, origin)).toEqual({ kind: 'clash', paths: ['a.txt'] });

  await step(session, { 'b.txt': null });
  writeFiles(session.root, { 'b.txt/mine': 'mine' });
  expect(await plan(session, second)).toEqual({ kind: 'clash', paths: ['b.txt/mine'] });
});

test('the files that an undo changes in a submodule are named, so that rules can hold for them', async () => {
  const dir = makeRepo(FILES);
  git(
    dir,
    '-c',
    'protocol.file.allow=always',
    'submodule',
    '--quiet',
    'add',
    makeRepo({ 'x.txt': 'x' }),
    'lib',
  );
  commitFiles(dir, {});
  const session = await start(dir);
  const origin = filesOf(session);
  await session.save({ 'lib/x.txt': 'changed' });
  const undo = await plan(session, origin);
  expect(await nestedChanges(session.repo, undo.from, undo.to)).toEqual([{ path: 'lib/x.txt', status: 'M' }]);
  await applyUndo(session.ws, undo);
  expect(read(session.root, 'lib/x.txt')).toBe('x');
});
