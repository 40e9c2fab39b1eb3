// Pull requests for a repository that is named by its URL, on workers that alone have the token.
import { join } from 'node:path';
import { useBelay } from '../support/belay.ts';
import { startGitHub } from '../support/github/index.ts';
import { startPostgres } from '../support/postgres.ts';
import { makeFolder, writeFiles } from '../support/repo.ts';
import { agent, settles, write } from './scenes.ts';

let github, repo, postgres;

const belay = useBelay(async () => {
  [github, postgres] = await Promise.all([startGitHub(), startPostgres()]);
  repo = await github.newRepo({ 'api/a.txt': 'old\n', 'web/b.txt': 'old\n' });
  const folder = makeFolder();
  writeFiles(folder, { gitconfig: `[url "${repo.bare}"]\ninsteadOf = ${repo.url}\n` });
  return {
    worker: false,
    env: { BELAY_STORE_URL: postgres.url, GIT_CONFIG_GLOBAL: join(folder, 'gitconfig') },
  };
});

afterAll(async () => {
  await belay.close();
  await postgres.stop();
});

async function startHost() {
  const host = await belay.startHost({
    env: { GH_TOKEN: github.users.author.token, BELAY_HOST_TIMEOUT: '3s' },
  });
  const forges = { [github.host]: { kind: 'github', apiUrl: github.apiUrl, poll: '300ms' } };
  writeFiles(host.home, { 'config.json': JSON.stringify({ forges }) });
  return host;
}

test("the pieces of a campaign are followed on another host once the first is gone, with a teammate's commit kept", async () => {
  const first = await startHost();
  const run = belay.follow('convert', repo.checkout);
  belay.script(run.id, agent(['Say newer', write('web/b.txt', 'newer\n'), 'It says newer.']));
  const { stdout } = await belay.cli([
    ...['campaign', 'Convert {unit}', '--id', run.id, '--repo', repo.url, '--sandbox', 'off', '--json'],
    ...['--each', '**/*.txt', '--script', 'echo new > {unit}', '--pr', '--split', 'dir', '--exit-on-request'],
    ...['--verify', 'grep -q old web/b.txt || grep -q new api/a.txt'],
  ]);
  const [api, web] = JSON.parse(stdout).pullRequests;
  await first.vanish();
  await startHost();

  repo.push(github.users.teammate, web.branch, { 'web/theirs.txt': 'theirs\n' });
  await repo.comment(github.users.teammate, web.number, '@belay Say newer');
  await settles(run, async () => (await repo.comments(web.number)).length === 2);
  await repo.merge(api.number, 'squash');
  await settles(run, async () => (await repo.pulls())[1].base.ref === 'main');
  await repo.merge(web.number, 'squash');
  await settles(run, ({ following }) => !following);
  const files = ['api/a.txt', 'web/b.txt', 'web/theirs.txt'].map((name) => repo.file('main', name));
  expect([files, github.violations]).toEqual([['new\n', 'newer\n', 'theirs\n'], []]);
});
