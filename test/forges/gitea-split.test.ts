// Campaigns as pull requests on a real Gitea: whole, and in pieces.
import { execFileSync } from 'node:child_process';
import { eventually, useBelay } from '../support/belay.ts';
import { startGitea } from '../support/gitea.ts';
import { git } from '../support/repo.ts';
import { agent, settles, write } from './scenes.ts';

let gitea;
const belay = useBelay(async () => {
  gitea = await startGitea();
  return {
    env: { GITEA_TOKEN: gitea.users.author.token },
    config: { forges: { [gitea.host]: { kind: 'gitea', apiUrl: `${gitea.url}/api/v1`, poll: '300ms' } } },
  };
});

const FILES = { 'api/a.txt': 'old\n', 'api/b.txt': 'old\n', 'cli/c.txt': 'old\n', 'web/d.txt': 'old\n' };
/** The new web needs the new api. */
const VERIFY = 'grep -q old web/d.txt || grep -q new api/a.txt';
const converts = {
  kind: 'campaign',
  task: 'Convert {unit}',
  each: '**/*.txt',
  script: 'echo new > {unit}',
  verify: VERIFY,
};
const states = ({ pullRequests }) => pullRequests.map(({ state }) => state).join();

test('a campaign split three ways ends with all three merged, by squash, and the base green', async () => {
  const repo = await gitea.newRepo(FILES);
  const script = agent(['Say newer', write('api/a.txt', 'newer\n'), 'It says newer.']);
  const run = await belay.start(script, { ...converts, repo: repo.checkout });
  await run.reaches('done');
  const { stdout } = await belay.cli(['pr', run.id, '--split', 'dir', '--json']);
  const [api, cli, web] = JSON.parse(stdout).pullRequests;
  const pulls = await repo.pulls();
  expect(pulls.map(({ title, base, head }) => [title, base.ref, head.ref])).toEqual([
    ['Convert 2 files (api)', 'main', api.branch],
    ['Convert 1 file (cli)', 'main', cli.branch],
    ['Convert 1 file (web)', api.branch, web.branch],
  ]);
  expect(pulls[0].body).toMatch(/## Proof.*needs no other piece.*2 files changed/s);
  expect(pulls[2].body).toMatch(new RegExp(`without ${api.branch}, so it is stacked.*1 file changed`, 's'));
  const links = async () => (await repo.pulls()).map(({ body }) => /Other pieces.*: (.*)/.exec(body)?.[1]);
  await eventually(async () => (await links()).every(Boolean));
  expect(await links()).toEqual(['#2, #3', '#1, #3', '#1, #2']);
  expect(run.requests({ all: true })).toEqual([]);
  await expect(run.session.send('More.')).rejects.toThrow('its work is in pieces');

  // The lower piece changes a line that the stacked one carries, and is paid for by the campaign.
  await repo.comment(gitea.users.teammate, api.number, '@belay Say newer');
  const { spent } = await settles(run, async () => (await repo.comments(api.number)).length === 2);
  expect(spent.tokens).toBeGreaterThan(0);

  await repo.merge(api.number, 'squash');
  await settles(run, () => repo.file(web.branch, 'api/a.txt') === 'newer\n');
  expect((await repo.pulls())[2]).toMatchObject({
    base: { ref: 'main' },
    body: expect.stringContaining('1 file changed'),
  });
  for (const { number } of [web, cli]) await repo.merge(number, 'squash');
  expect(states(await settles(run, ({ following }) => !following))).toBe('merged,merged,merged');

  git(repo.checkout, 'pull', '--quiet');
  execFileSync('sh', ['-c', `${VERIFY} && ! grep -rq old api cli web`], { cwd: repo.checkout });
});

test("a whole campaign takes in a teammate's commit, answers a comment, and is followed until `belay stop`", async () => {
  const repo = await gitea.newRepo(FILES);
  const script = agent(['Add notes', write('notes.md', 'notes\n'), 'The notes are there.']);
  const run = await belay.start(script, { ...converts, repo: repo.checkout, pr: true, draft: true });
  const { branch } = await run.reaches('done');
  expect(await repo.pulls()).toMatchObject([{ title: 'WIP: Convert 4 units', head: { ref: branch } }]);

  const theirs = repo.push(gitea.users.teammate, branch, { 'cli/c.txt': 'new, by hand\n' });
  await repo.comment(gitea.users.author, 1, '@belay Add notes');
  await settles(run, async () => (await repo.comments(1)).length === 2);
  expect((await repo.comments(1))[1].body).toContain('The notes are there.');
  expect(git(repo.checkout, 'rev-parse', `${repo.head(branch)}^`)).toBe(theirs);
  expect((await repo.pulls())[0].body).toContain('5 files changed');

  const stopped = await run.session.stop();
  expect([stopped.state, stopped.following, states(stopped)]).toEqual(['done', undefined, 'open']);
  expect(await run.session.pr()).toMatchObject({ following: true, pullRequests: [{ number: 1 }] });
  await repo.close(1);
  expect(states(await settles(run, ({ following }) => !following))).toBe('closed');
  expect(await repo.comments(1)).toHaveLength(2);
});

test('a piece is named after its owner, who is not mentioned', async () => {
  const repo = await gitea.newRepo({ ...FILES, '.github/CODEOWNERS': '* @team/core\n/cli/ @mate\n' });
  const run = await belay.start([], { ...converts, repo: repo.checkout });
  await run.reaches('done');
  await belay.cli(['pr', run.id, '--split', 'owners']);
  const pulls = await repo.pulls();
  expect(pulls.map(({ title }) => title).sort()).toEqual([
    'Convert 1 file (mate)',
    'Convert 3 files (team/core)',
  ]);
  for (const { title, body } of pulls) expect(body).toContain(title);
  await run.session.stop();
});
