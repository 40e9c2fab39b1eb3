import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { openStore } from '../../activities/store/open.ts';
import { EVENTS, getRecord, putRecord } from '../../activities/store/sessions.ts';
import { bringUp, takeDown } from '../../src/client/engine.ts';
import { engineStatus } from '../../src/engine/index.ts';
import { UsageError } from '../../src/index.ts';
import { call, fault, say } from '../../src/testing/index.ts';
import { eventually, kill, useBelay } from '../support/belay.ts';
import { commitFiles, git, makeRepo } from '../support/repo.ts';
import { temporalJson } from '../support/temporal.ts';

const belay = useBelay({ engine: true, byTurn: true, env: { USER: 'ada' } });
let client, store;
const repo = makeRepo({ 'a.txt': 'a\n' });
beforeAll(async () => {
  client = belay.client;
  store = await openStore(belay.paths);
});

const write = (path) => call('write', { path, content: 'new\n' });
const asked = (id) => belay.model.requests.filter(({ session }) => session === id);
const engine = async () => (await engineStatus(belay.env)).info;
const workflow = async (...args) => temporalJson((await engine()).address, 'workflow', ...args);

function start(id, script, options) {
  belay.script(id, script);
  return client.start({ id, task: `Task ${id}`, repo, sandbox: 'off', ...options });
}

async function collect(events) {
  const all = [];
  for await (const event of events) all.push(event);
  return all;
}

describe('an ended session', () => {
  let session;
  beforeAll(async () => {
    session = await start('ended', [write('one.txt'), write('two.txt')]);
    expect(await session.wait()).toMatchObject({ state: 'done', steps: 3 });
  });

  test('is joined by the same id and task, and refuses another task', async () => {
    expect((await client.start({ id: 'ended', task: 'Task ended' })).id).toBe('ended');
    await expect(client.start({ id: 'ended', task: 'Other', repo })).rejects.toThrow(UsageError);
    expect(asked('ended')).toHaveLength(3);
  });

  test('is not woken by what it would refuse', async () => {
    await expect(session.rewind(9)).rejects.toThrow('has no step 9; the last is 3');
    await expect(session.send(' ')).rejects.toThrow('is blank');
    await expect(session.pause()).rejects.toThrow('has ended (done)');
    expect(await session.status()).toMatchObject({ state: 'done', steps: 3 });
  });

  test('has each event once, though a retry wrote it twice', async () => {
    const events = await collect(session.events());
    await store.append(EVENTS, (await getRecord(store, 'ended')).ref.uuid, events);
    expect(await collect(session.events({ follow: true }))).toEqual(events);
    expect(await collect(session.events({ after: events[1].id }))).toEqual(events.slice(2));
  });

  test('forks from a step, with nothing spent, and paused until a message comes', async () => {
    belay.script('forked', []);
    const fork = await session.fork({ step: 1, id: 'forked' });
    expect(await fork.status()).toMatchObject({ state: 'paused', steps: 1, spent: { tokens: 0 } });
    expect((await fork.checkpoints()).map(({ step }) => step)).toEqual([0, 1]);
    await fork.send('Stop there');
    expect(await fork.wait()).toMatchObject({ state: 'done', branch: 'belay/forked' });
    expect(git(repo, 'ls-tree', '--name-only', 'belay/forked')).toBe('a.txt\none.txt');
  });

  test('counts in the usage, as does its fork', async () => {
    const spent = (await client.list()).reduce((sum, status) => sum + status.spent.tokens, 0);
    const rows = await client.usage();
    expect(rows.reduce((sum, { tokens }) => sum + tokens, 0)).toBe(spent);
    expect(rows[0]).toMatchObject({ repo, model: 'claude-opus-5-6' });
  });

  test('goes on after its workspace was freed and Temporal has forgotten it', async () => {
    await session.remove();
    await takeDown(belay.env);
    for (const end of ['', '-wal', '-shm'])
      rmSync(join(belay.paths.engine, `temporal.db${end}`), { force: true });
    await expect(session.status()).rejects.toThrow('stopped with `belay down`');
    await bringUp(belay.env);
    await expect(workflow('describe', '--workflow-id', 'ended')).rejects.toThrow('not found');
    expect(await session.status()).toMatchObject({ state: 'done' });
    await session.send('One more thing');
    const { steps, workspace } = await session.wait();
    expect(steps).toBe(4);
    expect(asked('ended').at(-1).text).toMatch(/two\.txt[^]*One more thing/);
    expect(existsSync(join(workspace, 'two.txt'))).toBe(true);
  });

  test('says how far the base has moved, and syncs', async () => {
    commitFiles(repo, { 'later.txt': 'later\n' });
    expect(await session.changes()).toMatchObject({ files: 2, baseBranch: 'main', baseMoved: 1 });
    await session.sync();
    await session.wait();
    expect(await session.changes()).toMatchObject({ files: 2, baseMoved: 0 });
  });

  test('has been rewound by the time that rewind returns', async () => {
    await session.rewind(1);
    const { state, workspace } = await session.status();
    expect([state, existsSync(join(workspace, 'two.txt'))]).toEqual(['paused', false]);
    await expect(session.remove()).rejects.toThrow('needs the workspace');
    expect((await session.stop()).state).toBe('stopped');
  });
});

test('a wait that times out gives the status as it is', async () => {
  const session = await start('slow', [fault.stall()]);
  expect((await session.wait({ timeoutMs: 1 })).state).toBe('running');
  await session.stop();
});

test('a terminated workflow shows as stopped, leaves the inbox, and can be continued', async () => {
  const session = await start('cut', [say('First.')], { review: true });
  expect((await session.wait()).state).toBe('waiting');
  await eventually(async () => (await client.inbox()).length === 1);
  const followed = collect(session.events({ follow: true }));
  await workflow('terminate', '--workflow-id', 'cut');
  await followed;
  expect(await session.status()).toMatchObject({
    state: 'stopped',
    result: expect.stringContaining('terminated'),
  });
  expect(await client.inbox()).toEqual([]);
  await session.send('Go on');
  await session.wait();
  await session.approve();
  expect((await session.wait()).state).toBe('done');
});

test('a workflow whose tasks keep failing is shown as such, and stop ends it', async () => {
  const record = await getRecord(store, 'cut');
  const status = { ...record.status, id: 'broken', state: 'running' };
  await putRecord(store, { ...record, ref: { ...record.ref, id: 'broken', uuid: 'broken' }, status });
  await workflow(
    'start',
    '--workflow-id',
    'broken',
    '--type',
    'gone',
    '--task-queue',
    'belay',
    '--task-timeout',
    '1s',
  );
  const session = await client.session('bro');
  expect((await session.wait()).problem).toMatch(/keeps failing: .*gone/);
  const doctor = await belay.cli(['doctor']);
  expect(doctor).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('broken: Its workflow keeps failing'),
  });
  expect((await session.stop()).state).toBe('stopped');
});

test('an answer and a follower ride through the death of the whole engine', async () => {
  const session = await start('killed', [write('b.txt')], { mode: 'ask' });
  await session.wait();
  const followed = collect(session.events({ follow: true }));
  await kill(await belay.find('supervisor', 'server', 'worker'));
  await session.approve();
  const events = await followed;
  expect(events.filter(({ type }) => type === 'decision')).toMatchObject([{ by: 'ada' }]);
  expect(events.at(-1)).toMatchObject({ type: 'ended', state: 'done' });
});

test('ls brings back an engine that has died, but not one that was taken down', async () => {
  await (await start('parked', [write('b.txt')], { mode: 'ask' })).wait();
  await kill(await belay.find('supervisor', 'server', 'worker'));
  await belay.cli(['ls']);
  expect((await engineStatus(belay.env)).state).toBe('up');
  await takeDown(belay.env);
  await belay.cli(['ls']);
  expect((await engineStatus(belay.env)).state).toBe('down');
});
