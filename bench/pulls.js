import { Client, Connection } from '@temporalio/client';
import { setTimeout as sleep } from 'node:timers/promises';
import { call, say } from 'belay-agent/testing';
import { finished } from './lab.js';

const { startGitHub } = await import('../test/support/github/index.ts');

const PULLS = 100;
const AT_ONCE = 4;
const HOURLY_LIMIT = 5000;
/** Every wait is a multiple of `poll`, whose default is a minute. So this stands for one minute. */
const MINUTE_MS = 2000;
/** By then a pull request is looked at once in ten polls. */
const QUIET_MINUTES = 110;
const LOOKS_IN_A_MONTH = (30 * 24 * 60) / 10;
const SIGNAL_MS = 20;

/** A double of GitHub, and the means to open a pull request there. */
async function openForge(lab, poll) {
  const github = await startGitHub();
  await lab.configure({ forges: { [github.host]: { kind: 'github', apiUrl: github.apiUrl, poll } } });
  const client = await lab.connect({ GH_TOKEN: github.users.author.token });
  const { checkout } = await github.newRepo({ 'a.txt': 'one\n' });
  async function openPull() {
    const id = lab.scripted([call('write', { path: 'a.txt', content: 'two\n' }), say('Done.')]);
    await finished(await client.start({ id, task: 'Change a', repo: checkout, pr: true }));
    return id;
  }
  const looks = (requests = github.requests) =>
    requests.filter(({ path }) => /\/pulls\/\d+$/.test(path)).length;
  return { github, openPull, looks };
}

export async function pulls(lab, row) {
  const { github, openPull, looks } = await openForge(lab, `${MINUTE_MS}ms`);
  for (let opened = 0; opened < PULLS; opened += AT_ONCE)
    await Promise.all(Array.from({ length: AT_ONCE }, openPull));
  await sleep(QUIET_MINUTES * MINUTE_MS);
  const from = github.requests.length;
  await sleep(60 * MINUTE_MS);
  const hour = github.requests.slice(from);
  const counted = hour.filter((request) => request.counted).length;
  const following = (await lab.client.list()).filter((status) => status.following).length;
  const runners = (await lab.find('runner')).length;
  const share = (requests) => `${requests}, ${(requests / HOURLY_LIMIT).toFixed(2)} × the limit`;
  row(`Runners, with ${following} idle pull requests`, runners, 'none', runners === 0 && following === PULLS);
  row(
    `Their requests in an hour that GitHub counts, of ${hour.length}`,
    share(counted),
    'at most 0.2 ×',
    counted <= HOURLY_LIMIT / 5,
  );
  // A pull request's reply holds its repository, so any push there makes the next look count.
  row(
    'The same if the repository changes between any two looks',
    share(looks(hour)),
    'at most 0.2 ×',
    looks(hour) <= HOURLY_LIMIT / 5,
  );
}

export async function month(lab, row) {
  const { openPull, looks } = await openForge(lab, '1m');
  const id = await openPull();
  const connection = await Connection.connect({ address: (await lab.engine()).address });
  const { workflow } = new Client({ connection });
  // Temporal's timers take a second at least, so each wait is cut short by a signal.
  while (looks() < LOOKS_IN_A_MONTH) {
    await workflow.getHandle(id).signal('resume');
    await sleep(SIGNAL_MS);
  }
  await (await lab.client.session(id)).stop();
  const lengths = [];
  for await (const run of workflow.list({ query: `WorkflowId = '${id}'` })) lengths.push(run.historyLength);
  await connection.close();
  const longest = Math.max(...lengths);
  row(
    `The longest history in a month's ${LOOKS_IN_A_MONTH} looks`,
    `${longest} events, in ${lengths.length} runs`,
    'bounded',
    longest < 2200,
  );
}
