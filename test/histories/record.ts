// `npm run record` builds the latest release, and adds to its folder here what that lacks. Never edit or remove what
// has been recorded: users' running sessions look like that.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join, relative } from 'node:path';
import { gzipSync } from 'node:zlib';
import { packageFile } from '../../activities/system/home.ts';
import { call, fault, reply, say } from '../../src/testing/index.ts';
import { eventually, useBelay } from '../support/belay.ts';
import { startPostgres } from '../support/postgres.ts';
import { buildRelease, RELEASES } from '../support/releases.ts';
import { bash } from '../support/scenes.ts';
import { beginScenes, CONFIG } from '../upgrade/scenes.ts';
import { activitiesIn } from './replay.ts';

const LONG_MS = 900_000;
const release = buildRelease(RELEASES.at(-1));
const folder = packageFile(`test/histories/${RELEASES.at(-1).name}`);
mkdirSync(folder, { recursive: true });

const write = (path, content) => call('write', { path, content });

async function session(belay) {
  const steps = [
    reply(call('read', { path: 'a.txt' }), call('todo', { items: [{ text: 'Fix it', status: 'done' }] })),
    call('propose_plan', { plan: 'Fix it.' }),
    fault.status(529),
    reply(call('delegate', { agent: 'explorer', task: 'Look' }), call('sleep', { seconds: 0.1 })),
    fault.blank(),
    fault.overflow(),
    call('ask', { question: 'Sure?' }),
    bash('touch begun; sleep 600'),
    say('Done too soon.'),
    write('a.txt', 'two\n'),
    say('Done.'),
    fault.status(401),
  ];
  const options = {
    mode: 'plan',
    setup: 'true',
    verify: 'grep -q two a.txt',
    judge: 'Any',
    review: true,
    budget: { steps: 2 },
  };
  const run = await belay.start(
    ({ session }) => (session.includes('.') ? say('Looked.') : steps.shift()),
    options,
  );
  await run.asks('plan');
  await run.session.approve();
  await run.asks('budget');
  await run.session.setBudget({ steps: 100 });
  await run.asks('question');
  await run.session.pause();
  await run.session.send('Yes');
  await run.session.resume();
  await eventually(async () => (await run.file('begun')) === '');
  await run.session.send('Enough', { interrupt: true });
  await run.asks('review');
  await run.session.approve();
  await run.reaches('done');
  await run.session.rewind(2, { message: 'Again' });
  await run.asks('fault');
  await run.session.stop();
  return run;
}

async function campaign(belay) {
  const script = ({ text, results, lastUserText }) => {
    if (results.length > 0) return say('Converted.');
    const unit = /Convert (\S+)/.exec(text)[1];
    return reply(
      write(unit, 'new\n'),
      write('index', lastUserText.includes('conflict') ? 'all\n' : `${unit}\n`),
    );
  };
  const files = { 'a.txt': 'old\n', 'b.txt': 'old\n', 'c.txt': 'old\n', index: '' };
  const run = await belay.start(script, {
    kind: 'campaign',
    task: 'Convert {unit}',
    each: '*.txt',
    files,
    canary: 1,
    verify: 'true',
    finalVerify: 'true',
  });
  await run.asks('review');
  await run.session.approve({ message: 'Go on' });
  await run.reaches('done');
  return run;
}

async function workflowJson(belay, ...args) {
  return JSON.parse((await belay.temporal('workflow', ...args, '-o', 'json')).stdout);
}

const runsOf = (belay) =>
  workflowJson(belay, 'list', '-q', `TaskQueue STARTS_WITH '${belay.env.BELAY_TASK_QUEUE}'`);

async function historiesOf(belay) {
  const histories = [];
  for (const { execution } of await runsOf(belay)) {
    const { workflowId, runId } = execution;
    histories.push({ workflowId, history: await workflowJson(belay, 'show', '-w', workflowId, '-r', runId) });
  }
  return histories;
}

function save(name, histories) {
  const anonymous = (key, value) => (key === 'identity' || key === 'stackTrace' ? '' : value);
  writeFileSync(
    join(folder, name),
    gzipSync(JSON.stringify(histories, anonymous).replaceAll(`@${hostname()}-`, '@host-')),
  );
}

const unlessRecorded = (name) => (existsSync(join(folder, name)) ? describe.skip : describe);

unlessRecorded('home.json')('finished work, and its home', () => {
  const belay = useBelay({ release, env: { BELAY_HISTORY_LIMIT: '150' } });

  test(
    'is recorded',
    async () => {
      const runs = [await session(belay), await campaign(belay)];
      await eventually(async () => (await runsOf(belay)).every(({ closeTime }) => closeTime));
      save('histories.json.gz', await historiesOf(belay));

      // A spec names its repository and its workspace by their paths, so the test unpacks these where they were.
      const paths = [
        join(belay.home, 'store'),
        join(belay.home, 'config.json'),
        ...runs.map(({ repo }) => repo),
      ];
      execFileSync('tar', [
        '-czf',
        join(folder, 'home.tar.gz'),
        '-C',
        '/tmp',
        ...paths.map((path) => relative('/tmp', path)),
      ]);
      const sessions = await belay.client.list({ children: true });
      const expected = {
        home: belay.home,
        sessions: sessions.map(({ id, state, steps }) => ({ id, state, steps })),
        rewind: runs[0].id,
      };
      writeFileSync(join(folder, 'home.json'), `${JSON.stringify(expected, null, 2)}\n`);
    },
    LONG_MS,
  );
});

unlessRecorded('open.json.gz')('unfinished work, on a cluster', () => {
  let postgres;
  beforeAll(async () => void (postgres = await startPostgres()));
  const belay = useBelay(() => ({
    release,
    byTurn: true,
    config: CONFIG,
    env: { BELAY_STORE_URL: postgres.url },
  }));
  afterAll(() => postgres.stop());

  test(
    'is recorded',
    async () => {
      await beginScenes(belay);
      // A parent checks on its children only after a quiet minute.
      const histories = await eventually(
        async () => {
          const all = await historiesOf(belay);
          return activitiesIn(all).has('checkChildren') && all;
        },
        'a check on children',
        LONG_MS,
      );
      save('open.json.gz', histories);
    },
    LONG_MS,
  );
});
