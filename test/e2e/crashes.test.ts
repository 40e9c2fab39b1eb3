import { Client, Connection } from '@temporalio/client';
import { rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ensureEngine } from '../../src/engine/engine.ts';
import { call, fault, say } from '../../src/testing/index.ts';
import { eventually, gate, kill, signal, useBelay } from '../support/belay.ts';
import { startDevServer } from '../support/dev-server.ts';
import { filesUnder, makeRepo } from '../support/repo.ts';
import { HELD, atApproval, bash, expectRanOnce, inCommand, release } from '../support/scenes.ts';
import { temporalCli } from '../support/temporal.ts';

const belay = useBelay({ engine: true, byTurn: true, anyKey: true, provider: 'anthropic' });

describe('when the worker is killed', () => {
  let working, finishing, parked, streaming, followers;

  beforeAll(async () => {
    await belay.cli(['up']);
    const replies = [fault.stall(), say('Done.')];
    belay.script('streaming', [() => replies.shift()]);
    // No heartbeat lapses within this test, so it is the next worker that has to free the attempt.
    const repo = makeRepo({ 'a.txt': 'one\n' });
    const flags = ['--id', 'streaming', '--repo', repo, '--sandbox', 'off', '--detach'];
    await belay.cli(['run', 'Do the task.', ...flags], { env: { BELAY_HEARTBEAT: '1h' } });
    streaming = belay.follow('streaming', repo);
    [working, finishing] = await Promise.all([inCommand(belay, { sandbox: 'on' }), inCommand(belay)]);
    parked = await atApproval(belay);
    followers = [
      belay.cli(['run', 'Do the task.', '--id', working.id, '--repo', working.repo]),
      belay.cli(['wait', working.id]),
      belay.cli(['attach', working.id]),
    ];
    await working.session.send('Mind the gap.');
    await eventually(() => streaming.requests()[0]?.status);

    const supervisor = await belay.find('supervisor');
    signal(supervisor, 'SIGSTOP');
    await kill(await belay.find('worker'));
    release(finishing);
    await eventually(() => finishing.file('log').includes('after'));
    signal(supervisor, 'SIGCONT');
  });

  test('a command that finishes while the worker is down is not run again', () => expectRanOnce(finishing));

  test('a stream that was cut short is asked for again at once, and both attempts are counted', async () => {
    const { spent } = await streaming.reaches('done');
    expect(streaming.turns()).toEqual([0, 0]);
    expect(spent.tokens).toBeGreaterThan(
      1.5 * Object.values(streaming.requests()[1].usage).reduce((a, b) => a + b),
    );
  });

  test('a running command goes on, and its output and a waiting message reach the model once', async () => {
    release(working);
    await expectRanOnce(working);
    expect(working.requests()[1].text.match(/Mind the gap/g)).toHaveLength(1);
  });

  test('`run`, `wait` and `attach` ride through', async () => {
    const ended = { status: 0, stdout: expect.stringContaining('Done.') };
    expect(await Promise.all(followers)).toMatchObject([ended, ended, ended]);
  });

  test('a request stays open, and can be answered', async () => {
    await parked.session.approve();
    await parked.reaches('done');
    expect(parked.landed('log')).toBe('approved');
  });
});

test('a reply that arrives while the server is down is not bought again, even if the worker dies next', async () => {
  const { opened, open } = gate();
  const run = await belay.start([fault.hang(bash('echo once >> log'), opened)]);
  await eventually(() => run.requests()[0]?.status);
  const outcomes = () =>
    filesUnder(join(belay.paths.store, 'outcomes')).filter((path) => /callmodel.json$/.test(path));
  const [before, supervisor] = [outcomes().length, await belay.find('supervisor')];
  signal(supervisor, 'SIGSTOP');
  await kill(await belay.find('server'));
  open();
  await eventually(() => outcomes().length > before);
  await kill(await belay.find('worker'));
  signal(supervisor, 'SIGCONT');

  await run.reaches('done');
  expect([run.turns(), run.landed('log')]).toEqual([[0, 1], 'once']);
});

test('a command whose runner is killed is reported as lost, with its output and the changed files', async () => {
  const run = await inCommand(belay);
  await eventually(async () => (await belay.cli(['log', run.id])).stdout.includes('before'));
  await kill(await belay.find('runner'));
  await run.reaches('done');
  expect(run.results().map(({ text }) => text)).toEqual([
    expect.stringMatching(/^before\n.*was lost.*not been run again.*log \(added\)/),
  ]);
  expect([run.landed('log'), await belay.find('jobs')]).toEqual(['before', []]);
});

test('with the whole engine killed, any command brings it back, and an answer given just before counts', async () => {
  const [working, answered] = await Promise.all([inCommand(belay), atApproval(belay)]);
  await answered.session.approve();
  await kill(await belay.find('supervisor', 'server', 'worker'));
  release(working);
  expect(await belay.cli(['ls'])).toMatchObject({ status: 0 });
  // Only the model is watched here, since a client would bring the engine back too.
  await eventually(() => working.turns().includes(1) && answered.turns().includes(1));
  await expectRanOnce(working);
  await answered.reaches('done');
  expect(answered.landed('log')).toBe('approved');
});

test('a laptop that sleeps wakes to working sessions, with no limit or breaker spent on the gap', async () => {
  const { opened, open } = gate();
  const streaming = await belay.start([fault.hang(say('Done.'), opened)]);
  await eventually(() => streaming.requests()[0]?.status);
  const began = performance.now();
  const working = await inCommand(belay, {}, { timeout_s: 5 });
  const everything = await belay.find('supervisor', 'server', 'worker', 'jobs', 'runner');
  signal(everything, 'SIGSTOP');
  await sleep(5500); // The sleep itself: longer than the command's timeout and the heartbeat's.
  release(working);
  open();
  signal(everything, 'SIGCONT');

  await expectRanOnce(working);
  const { minutes } = await working.session.status();
  expect(minutes * 60_000).toBeLessThan(performance.now() - began - 3500);
  await streaming.reaches('done');
  expect(streaming.turns()).toEqual([0]);
  expect((await belay.cli(['log', streaming.id, '--json'])).stdout).not.toMatch(/"type":"(retry|breaker)"/);
});

test('after a reboot, a command without the key sends nothing, and the session goes on once one brings it', async () => {
  const run = await atApproval(belay);
  await kill(await belay.find('supervisor', 'server', 'worker'));
  const keyless = { env: { ANTHROPIC_API_KEY: '', OPENAI_API_KEY: '' } };
  await belay.cli(['approve', run.id], keyless);
  const waiting = belay.launch(['wait', run.id], keyless);
  await eventually(() => waiting.stderr.includes('waits for the API key'));
  expect(run.turns()).toEqual([0]);
  await belay.cli(['ls']);
  expect(await waiting.ended).toMatchObject({ status: 0 });
  expect([run.turns(), (await run.events('request')).length]).toEqual([[0, 1], 1]);
});

test('a client whose engine has lost its port to another server starts no session there', async () => {
  await (await belay.start([say('Done.')])).reaches('done');
  const { address } = await ensureEngine(belay.env);
  await kill(await belay.find('supervisor', 'server', 'worker'));
  const other = await startDevServer(temporalCli, Number(address.split(':')[1]));
  try {
    await (await belay.start([say('Done.')])).reaches('done');
  } finally {
    await other.stop();
  }
}, 60_000);

test('a signal that is not JSON changes nothing, and is noted', async () => {
  const run = await atApproval(belay);
  const { requests } = await run.session.status();
  await belay.signalWorkflow(
    run.id,
    'message',
    undefined,
    '--input',
    'hurry',
    '--input-meta',
    'encoding=text/plain',
  );
  const { text } = await eventually(async () =>
    (await run.events('note')).find((note) => note.text.startsWith('Ignored')),
  );
  expect(text).toBe('Ignored a message signal: it is malformed (its payload is not JSON)');
  expect(await run.session.status()).toMatchObject({ state: 'waiting', requests });
});

test('a changed key takes effect without a restart', async () => {
  const run = await belay.start([
    ({ headers }) => (JSON.stringify(headers).includes('new-key') ? say('Done.') : fault.status(401)),
  ]);
  expect((await run.reaches('waiting')).requests).toMatchObject([{ kind: 'fault' }]);
  const engine = await belay.find('supervisor', 'worker');
  await belay.cli(['approve', run.id], { env: { ANTHROPIC_API_KEY: 'new-key' } });
  await run.reaches('done');
  expect(await belay.find('supervisor', 'worker')).toEqual(engine);
});

test('a key that is a plain word, as for a local server, garbles nothing that the model reads', async () => {
  await belay.cli(['up'], { env: { ANTHROPIC_API_KEY: 'test' } });
  const run = await belay.start([call('read', { path: 'a' }), say('Done.')], { files: { a: 'sum.test.js' } });
  await run.reaches('done');
  expect(run.results()[0].text).toContain('sum.test.js');
});

test('a deleted workspace is rebuilt from its checkpoint, and the model is told', async () => {
  const remove = () => (rmSync(dirname(run.workspace), { recursive: true }), bash('echo two >> log'));
  const { opened, open } = gate();
  const run = await belay.start([bash('echo one >> log'), () => opened.then(remove)], { sandbox: 'on' });
  open();
  await run.reaches('done');
  expect([run.landed('log'), run.results()[1].text]).toEqual([
    'one\ntwo',
    expect.stringContaining('rebuilt'),
  ]);
});

// The engine's supervisor would kill a frozen worker. On a cluster nothing does.
describe('on a cluster', () => {
  let server;
  const cluster = useBelay(async () => {
    server = await startDevServer(temporalCli);
    return { byTurn: true, env: { TEMPORAL_ADDRESS: server.address } };
  });
  afterAll(() => server.stop());

  test('a frozen worker that wakes beside its replacement changes nothing', async () => {
    const frozen = await cluster.find('worker');
    const { opened, open } = gate();
    const stale = { ...bash('echo stale >> log'), usage: { output: 100_000 } };
    const replies = [fault.hang(stale, opened), bash('echo fresh >> log')];
    const streaming = await cluster.start([() => replies.shift(), bash(HELD)]);
    const working = await inCommand(cluster);
    await eventually(() => streaming.requests()[0]?.status);

    signal(frozen, 'SIGSTOP');
    // This drops the frozen worker's open polls, each of which would swallow a task for some seconds.
    await server.kill().then(server.start);
    cluster.startWorker();
    release(working);
    await eventually(() => working.turns().includes(1) && streaming.file('log') === 'fresh\nbefore\n');
    open();
    signal(frozen, 'SIGCONT');
    await eventually(async () => (await cluster.client.usage()).some(({ tokens }) => tokens > 100_000));

    release(streaming);
    await expectRanOnce(working);
    await streaming.reaches('done');
    expect([streaming.landed('log'), streaming.turns()]).toEqual(['fresh\nbefore\nafter', [0, 0, 1, 2]]);
  });

  test('an answer and 120 messages that are sent while no worker runs are all logged', async () => {
    const run = await atApproval(cluster);
    const [{ id }] = (await run.session.status()).requests;
    await cluster.killWorker();
    const connection = await Connection.connect({ address: server.address });
    const workflow = new Client({ connection }).workflow.getHandle(run.id);
    await workflow.signal('approval', { id, decision: 'allow' });
    for (let count = 0; count < 120; count++) await workflow.signal('message', { text: `Message ${count}` });
    await connection.close();
    cluster.startWorker();
    await eventually(() => run.turns().includes(1));
    await run.reaches('done');
    expect([(await run.events('decision')).length, (await run.events('message')).length]).toEqual([1, 120]);
  });

  test('a command waits out workers that die one after another in the same workflow task', async () => {
    const run = await atApproval(cluster);
    await cluster.killWorker();
    const connection = await Connection.connect({ address: server.address });
    const workflow = new Client({ connection }).workflow.getHandle(run.id);
    await workflow.signal('message', { text: 'First' });
    // Each poll takes the task and never answers. From the third attempt on, Temporal refuses queries at once.
    const poll = { namespace: 'default', taskQueue: { name: (await workflow.describe()).taskQueue } };
    await connection.withDeadline(Date.now() + 60_000, async () => {
      while ((await connection.workflowService.pollWorkflowTaskQueue(poll)).attempt < 3);
    });
    await connection.close();
    cluster.startWorker();
    await run.session.send('Second');
    await eventually(async () => (await run.events('message')).length === 2);
    expect((await run.events('message')).map(({ text }) => text)).toEqual(['First', 'Second']);
  });
});
