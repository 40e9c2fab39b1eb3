// The command line and the engine, against the double of GitHub.
import { text } from 'node:stream/consumers';
import { say } from '../../src/testing/index.ts';
import { eventually, useBelay } from '../support/belay.ts';
import { startGitHub } from '../support/github/index.ts';
import { commitFiles, filesHolding, git, makeFolder, makeRepo, writeFiles } from '../support/repo.ts';
import { serve } from '../support/serve.ts';
import { agent, asks, sentToModel, settles, write } from './scenes.ts';

let github, repo, run, withToken;
const notices = [];

const belay = useBelay(async () => {
  github = await startGitHub();
  const webhook = await serve(async (request, response) => {
    notices.push(JSON.parse(await text(request)));
    response.end();
  });
  const forges = { [github.host]: { kind: 'github', apiUrl: github.apiUrl, poll: '200ms' } };
  return { engine: true, config: { forges, notify: { webhook: webhook.url } } };
});

afterEach(() => expect(github.violations).toEqual([]));

beforeAll(async () => {
  repo = await github.newRepo({ 'a.txt': 'one\n' });
  withToken = { cwd: repo.checkout, env: { GH_TOKEN: github.users.author.token } };
  run = belay.follow('change-a', repo.checkout);
  belay.script(
    run.id,
    agent(
      ['Change a', write('a.txt', 'two\n'), 'Changed a.'],
      ['Fix the failing check', undefined, 'My change is not the cause.'],
      ['Why two?', undefined, '[1] Because one was taken.\n\n[2] It stays in this file.'],
    ),
  );
});

const start = (options, ...flags) =>
  belay.cli(['run', 'Change a', '--id', 'change-a', '--sandbox', 'off', '--pr', ...flags], options);

test('`--pr` is refused before any work if there is no token, no remote, no base or no known forge', async () => {
  const elsewhere = makeRepo({ 'a.txt': 'one\n' });
  const refusal = (words) => ({ status: 2, stderr: expect.stringContaining(words) });
  expect(await start({ cwd: repo.checkout, env: { PATH: process.env.PATH } })).toMatchObject(
    refusal('There is no token'),
  );
  expect(await start({ ...withToken, cwd: elsewhere })).toMatchObject(refusal('git remote add origin'));
  expect(await start(withToken, '--base', 'mian')).toMatchObject(refusal('origin has no branch mian'));

  // Not even a trusted repository can say where the token goes.
  git(elsewhere, 'remote', 'add', 'origin', 'git@git.example.com:a/b.git');
  const forges = { 'git.example.com': { kind: 'github', apiUrl: github.storage.url } };
  commitFiles(elsewhere, { '.belay/config.json': JSON.stringify({ forges }) });
  await belay.cli(['trust'], { cwd: elsewhere });
  expect(await start({ ...withToken, cwd: elsewhere })).toMatchObject(
    refusal('Add it to your own config.json'),
  );
  expect([github.requests, github.storage.requests, belay.model.requests]).toEqual([[], [], []]);
});

test('`run --pr` ends with the link, and opens one pull request though the reply is lost', async () => {
  github.failNext({ match: /^POST .*pulls$/, drop: true });
  const { status, stdout } = await start(withToken);
  const pulls = await repo.pulls();
  expect([status, pulls.length, stdout]).toEqual([0, 1, expect.stringContaining(pulls[0].html_url)]);
  const notice = await eventually(() => notices.find(({ event }) => event === 'pull-request'));
  expect(notice).toMatchObject({
    title: 'change-a: pull request #1 open, checks pending',
    body: pulls[0].html_url,
  });
});

test('each comment of a review gets its own answer in its own thread, after a rate limit', async () => {
  github.limitNext({ retryAfterSeconds: 1 });
  const comments = [{ path: 'a.txt', line: 1, body: 'Why two?' }];
  await repo.review(github.users.teammate, 1, {
    event: 'REQUEST_CHANGES',
    body: 'Does it belong here?',
    comments,
  });
  const answers = async () => (await repo.comments(1)).filter(({ author }) => author === 'author');
  await settles(run, async () => (await answers()).length === 2);
  expect(await answers()).toMatchObject([
    { body: expect.stringMatching(/\nBecause one was taken.\n\n<!--/) },
    { path: 'a.txt', body: expect.stringMatching(/\nIt stays in this file.\n\n<!--/) },
  ]);
});

test("a job's log reaches the agent cut down, and after two rounds a person is asked until the check passes", async () => {
  const noise = 'ok, a test that passes\n'.repeat(5000);
  const log = `${noise}FAIL disk is full, token ${github.users.author.token}\n${noise}`;
  await repo.setCheck(repo.head('belay/change-a'), { name: 'test', state: 'failure', log });
  const { summary, detail } = await asks(run, 'stuck');
  expect([summary, detail]).toEqual([
    'After 2 rounds, #1 is still red: check test',
    expect.stringContaining('FAIL disk is full'),
  ]);
  const rounds = run
    .requests()
    .filter(({ lastUserText }) => lastUserText.includes('FAIL disk is full, token [secret]'));
  expect(rounds.map(({ lastUserText }) => lastUserText.length < 8000)).toEqual([true, true]);

  await repo.setCheck(repo.head('belay/change-a'), { name: 'test', state: 'success', log: 'ok' });
  await eventually(async () => (await run.session.status()).state === 'done');
});

test('what a teammate merges from the base, which the user has not fetched, is no part of the change', async () => {
  const base = repo.push(github.users.teammate, 'main', { 'theirs.txt': 'new\n' });
  const clone = makeFolder();
  git(clone, 'clone', '--quiet', '--branch', 'belay/change-a', repo.bare, '.');
  git(clone, 'merge', '--quiet', '--no-edit', 'origin/main');
  git(clone, 'push', '--quiet');
  await settles(run, (status) => status.base === base);
  expect((await repo.pulls())[0].body).toContain('1 file changed');
});

test('an expired token is a fault that any command from a shell with a new one cures', async () => {
  const { author, owner } = github.users;
  github.revoke(author);
  expect((await asks(run, 'fault')).detail).toMatch(
    /refused the token from GH_TOKEN.*answer from a shell that has it/s,
  );
  await belay.cli(['ls'], { env: { GH_TOKEN: owner.token } });
  await eventually(async () => (await run.session.status()).state === 'done');
  await repo.merge(1);
  expect(await settles(run, ({ following }) => !following)).toMatchObject({
    pullRequests: [{ state: 'merged' }],
  });
  await eventually(() => notices.some(({ title }) => title.endsWith('#1 merged')));
  for (const { token } of [author, owner]) {
    expect(filesHolding(belay.home, token)).toEqual([]);
    expect(sentToModel(run)).not.toContain(token);
  }
});

test('what `--dirty` took along is pushed only once a person has seen its paths', async () => {
  writeFiles(repo.checkout, { 'notes.txt': 'private\n' });
  const dirty = await belay.start([write('b.txt', 'new\n'), say('Added b.')], {
    repo: repo.checkout,
    dirty: true,
  });
  await dirty.reaches('done');
  const { status, stdout } = await belay.cli(['pr', dirty.id], {
    env: { GH_TOKEN: github.users.owner.token },
  });
  expect([status, stdout, repo.head(`belay/${dirty.id}`)]).toEqual([
    3,
    expect.stringContaining('notes.txt'),
    undefined,
  ]);
  await dirty.session.approve();
  expect((await dirty.reaches('done')).pullRequests).toMatchObject([{ number: 2 }]);
});

test('`--no-pr` overrides a config that asks for a pull request', async () => {
  const cwd = makeRepo({ '.belay/config.json': '{ "pr": true }' });
  await belay.cli(['trust'], { cwd });
  belay.script('unasked', [say('Done.')]);
  const run = (...flags) => belay.cli(['run', 'Look', '--id', 'unasked', ...flags], { ...withToken, cwd });
  expect((await run()).stderr).toContain('git remote add origin');
  expect((await run('--no-pr')).status).toBe(0);
});
