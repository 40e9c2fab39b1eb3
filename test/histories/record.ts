// `npm run record` adds today's histories and home to this folder. Run it for a release, and never
// edit or remove what an earlier release recorded: users' running sessions look like that.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join, relative } from 'node:path';
import { gzipSync } from 'node:zlib';
import { packageFile } from '../../activities/system/home.ts';
import { call, fault, reply, say } from '../../src/testing/index.ts';
import { eventually, useBelay } from '../support/belay.ts';

const belay = useBelay({ env: { BELAY_HISTORY_LIMIT: '150' } });

const { version } = JSON.parse(readFileSync(packageFile('package.json'), 'utf8'));
const folder = packageFile(`test/histories/${version}`);

const bash = (command) => call('bash', { command });
const write = (path, content) => call('write', { path, content });

async function session() {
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

async function campaign() {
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

test('records', async () => {
  mkdirSync(folder);
  const runs = [await session(), await campaign()];

  const json = async (...args) =>
    JSON.parse((await belay.temporal('workflow', ...args, '-o', 'json')).stdout);
  const query = `TaskQueue = '${belay.env.BELAY_TASK_QUEUE}'`;
  const listed = await eventually(async () => {
    const all = await json('list', '-q', query);
    return all.every(({ closeTime }) => closeTime) && all;
  });
  const histories = [];
  for (const { execution } of listed) {
    histories.push({
      workflowId: execution.workflowId,
      history: await json('show', '-w', execution.workflowId, '-r', execution.runId),
    });
  }
  const anonymous = (key, value) => (key === 'identity' || key === 'stackTrace' ? '' : value);
  writeFileSync(
    join(folder, 'histories.json.gz'),
    gzipSync(JSON.stringify(histories, anonymous).replaceAll(`@${hostname()}-`, '@host-')),
  );

  // A spec names its repository and its workspace by their paths, so the test unpacks these where they were.
  const paths = [join(belay.home, 'store'), join(belay.home, 'config.json'), ...runs.map(({ repo }) => repo)];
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
}, 600_000);
