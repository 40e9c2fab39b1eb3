// Commits that people add to a session's branch, with no forge.
import { call, reply, say } from '../../src/testing/index.ts';
import { useBelay } from '../support/belay.ts';
import { commitFiles, git, makeFolder, makeRemote } from '../support/repo.ts';

const belay = useBelay();

const write = (path, content) => call('write', { path, content });
const FIRST_TASK = [reply(write('a.txt', 'two\n'), write('b.txt', 'new\n')), say('Did the first task.')];

/** Works on the branch as a person would, and leaves it again. */
function onBranch({ repo, id }, work) {
  git(repo, 'switch', '--quiet', `belay/${id}`);
  work();
  git(repo, 'switch', '--quiet', 'main');
  return git(repo, 'rev-parse', `belay/${id}`);
}

async function finished(...more) {
  const run = await belay.start([...FIRST_TASK, ...more], {
    task: 'The first task',
    verify: '! grep -q broken a.txt',
  });
  await run.reaches('done');
  return run;
}

const paths = async ({ session }) => (await session.changes()).paths.map(({ path }) => path);

test('`send` takes them in first, and the report still describes the whole change and its first task', async () => {
  const run = await finished(write('d.txt', 'more\n'), say('Did some more.'));
  const theirs = onBranch(run, () =>
    commitFiles(run.repo, { 'a.txt': 'two, and mine\n', 'c.txt': 'mine\n' }),
  );
  await run.session.send('Do some more.');
  expect((await run.reaches('done')).notice).toBeUndefined();
  expect([git(run.repo, 'rev-parse', `belay/${run.id}^`), run.landed('a.txt')]).toEqual([
    theirs,
    'two, and mine',
  ]);
  expect(await run.session.report()).toMatch(
    /The first task.*Did the first task.*Did some more.*4 files changed/s,
  );
  await expect(run.session.rewind(1)).rejects.toThrow('would undo commits that others have added');
  expect(await run.session.merge()).toMatchObject({ kind: 'merged' });
});

test('a sync with the branch itself hides nothing, and neither counts nor undoes a merge of the base', async () => {
  const run = await finished();
  const base = commitFiles(run.repo, { 'main.txt': 'later\n' });
  const theirs = onBranch(run, () => git(run.repo, 'merge', '--quiet', '--no-edit', 'main'));
  await run.session.sync(`belay/${run.id}`);
  expect(await run.reaches('done')).toMatchObject({ base, proof: { commit: theirs } });
  expect(await paths(run)).toEqual(['a.txt', 'b.txt']);
});

test('an amended commit replaces ours, and one that breaks verify goes to the agent', async () => {
  const run = await finished(write('a.txt', 'mended\n'), say('Mended it.'));
  const theirs = onBranch(run, () => {
    git(run.repo, 'reset', '--quiet', '--soft', 'main');
    commitFiles(run.repo, { 'a.txt': 'broken\n', 'b.txt': null });
  });
  expect((await belay.cli(['sync', run.id])).stdout).toContain('Synced.');
  await run.reaches('done');
  expect(git(run.repo, 'rev-list', `main..belay/${run.id}^`)).toBe(theirs);
  expect([await paths(run), run.landed('a.txt')]).toEqual([['a.txt'], 'mended']);
});

test('a commit made while the agent works is joined with its work by a sync', async () => {
  let theirs;
  const meddle = () => (
    (theirs = onBranch(run, () => commitFiles(run.repo, { 'a.txt': 'mine\n' }))),
    say('Changed a.')
  );
  const run = await finished(
    write('a.txt', 'three\n'),
    meddle,
    write('a.txt', 'both\n'),
    say('Resolved it.'),
  );
  await run.session.send('Change a again.');
  expect((await run.reaches('done')).notice).toContain('belay sync joins the two');
  await run.session.sync();
  expect((await run.reaches('done')).notice).toBeUndefined();
  expect([git(run.repo, 'rev-parse', `belay/${run.id}^2`), run.landed('a.txt')]).toEqual([theirs, 'both']);
});

test('for a repository that is named by its URL, they are taken from there', async () => {
  const { url, dir } = makeRemote();
  const run = await belay.start([...FIRST_TASK, write('d.txt', 'more\n'), say('Did some more.')], {
    repo: url,
  });
  const { branch } = await run.reaches('done');
  const clone = makeFolder();
  git(clone, 'clone', '--quiet', '--branch', branch, url, '.');
  const theirs = commitFiles(clone, { 'a.txt': 'two, and mine\n' });
  git(clone, 'push', '--quiet');
  await run.session.send('Do some more.');
  await run.reaches('done');
  expect(git(dir, 'rev-parse', `${branch}^`)).toBe(theirs);
});
