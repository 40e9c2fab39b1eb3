import { basename, dirname } from 'node:path';
import { call, reply, say } from '../../src/testing/index.ts';
import { eventually, useBelay } from '../support/belay.ts';
import { inspectRunner } from '../support/processes.ts';
import { makeRepo } from '../support/repo.ts';

// With this limit a session continues as new after nearly every activity.
const belay = useBelay({ env: { BELAY_HISTORY_LIMIT: '10' } });

const bash = (command, options) => call('bash', { command, ...options });
const jobIn = ({ text }) => /job-\w+/.exec(text)[0];

function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

test('a session continues as new in the middle of a step and while parked, and loses no signal', async () => {
  const calls = reply(call('read', { path: 'a.txt' }), bash('echo 1 >> log'), bash('echo 2 >> log'));
  const run = await belay.start([calls, say('Done.')], { mode: 'ask' });
  await run.asks('tool');
  await run.session.approve();
  const request = await run.asks('tool');
  const runOf = async () =>
    JSON.parse((await belay.temporal('workflow', 'describe', '-w', run.id, '-o', 'json')).stdout)
      .workflowExecutionInfo.execution.runId;
  const parkedIn = await runOf();

  const notes = Array.from({ length: 12 }, (_, index) => `note ${index}`);
  await Promise.all(notes.map((text) => run.session.send(text)));
  expect(await runOf()).not.toBe(parkedIn);
  expect((await run.asks('tool')).id).toBe(request.id);
  await run.session.approve();
  await run.reaches('done');
  expect(run.landed('log')).toBe('1\n2');
  expect(run.requests()[1].lastUserText.split('\n').sort()).toEqual(notes.sort());
});

test('what history holds of a call is bounded, whatever the size of the task, the input and the output', async () => {
  const big = 'lorem ipsum '.repeat(25_000);
  const run = await belay.start(
    [reply(say(big), call('write', { path: 'big', content: big }), bash('cat big')), say('Done.')],
    { task: big },
  );
  await run.reaches('done');
  const query = `WorkflowId = '${run.id}'`;
  const sizes = await eventually(async () => {
    const runs = JSON.parse((await belay.temporal('workflow', 'list', '-q', query, '-o', 'json')).stdout);
    return (
      runs.every(({ closeTime }) => closeTime) && runs.map(({ historySizeBytes }) => Number(historySizeBytes))
    );
  });
  expect(Math.max(...sizes)).toBeLessThan(100_000);
  expect(run.requests()[0].text).toContain(big);
});

test('waiting for a background job costs no model call, and jobs end with their session', async () => {
  const run = await belay.start([
    bash('echo $$ > server.pid; exec sleep 600', { background: true }),
    bash('until test -e go; do sleep 0.05; done; echo built', { background: true }),
    ({ results }) =>
      reply(bash('(sleep 0.3; touch go) &'), call('job', { id: jobIn(results[0]), action: 'wait' })),
    call('job', { id: 'job-unknown', action: 'kill' }),
    say('Done.'),
  ]);
  await run.reaches('done');
  expect(run.results().slice(-2)).toEqual([
    { text: 'built', isError: false },
    { text: expect.stringContaining('no job-unknown'), isError: true },
  ]);
  expect(isAlive(Number(await run.file('server.pid')))).toBe(false);
});

test('a command that runs out of time is killed, and the model is told how to give it more', async () => {
  const run = await belay.start([bash('echo begun; sleep 999 & wait', { timeout_s: 0.5 }), say('Done.')]);
  await run.reaches('done');
  expect(run.results()).toEqual([
    { isError: true, text: expect.stringMatching(/begun.*ran out of time.*timeout_s/s) },
  ]);
});

test('a session that waits for a person holds no process, and goes on without its runner', async () => {
  const run = await belay.start(
    [bash('echo one >> log'), call('ask', { question: 'More?' }), bash('echo two >> log'), say('Done.')],
    { sandbox: 'on' },
  );
  await run.asks('question');
  const runner = inspectRunner(belay.paths, basename(dirname(run.workspace)));
  // An idle runner would stay for a minute.
  await eventually(async () => !(await runner.owner()), 'the runner to end', 45_000);
  expect(runner.allProcesses()).toEqual([]);
  await run.session.approve({ message: 'Yes' });
  await run.reaches('done');
  expect(run.landed('log')).toBe('one\ntwo');
});

test('sleep is a durable timer, which a message cuts short', async () => {
  const run = await belay.start([
    call('sleep', { seconds: 0.2 }),
    call('sleep', { seconds: 7200 }),
    say('Done.'),
  ]);
  await eventually(async () => Date.parse((await run.session.status()).until) > Date.now() + 7_000_000);
  await run.session.send('Wake up');
  await run.reaches('done');
  expect(run.results().map(({ text }) => text)).toEqual([
    'The time is up.',
    'Woken early by a message from the user.',
  ]);
});

test('signals that arrive before a run begins are taken in their order', async () => {
  await belay.killWorker();
  const id = `early-${Date.now()}`;
  const repo = makeRepo({ 'a.txt': 'one\n' });
  await belay.startWorkflow(id, { task: 'Wait', repo });
  for (const name of ['resume', 'pause']) await belay.signalWorkflow(id, name);
  belay.startWorker();
  await (await belay.follow(id, repo)).reaches('paused');
});
