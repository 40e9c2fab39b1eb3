import { ApplicationFailure, TimeoutFailure } from '@temporalio/common';
import { MOVED } from '../../../workflows/protocol/activities.ts';
import { WAITING_FOR_KEY } from '../../../workflows/protocol/faults.ts';
import { describeProof } from '../../../workflows/protocol/proof.ts';
import {
  ANSWER,
  calls,
  fails,
  hangs,
  inTurn,
  launch,
  model,
  needsApproval,
  RED,
  RESULT,
} from '../activities.ts';
import { simulate } from '../simulator.ts';

const session = (profile, activities) => simulate('session', launch(profile), activities);
const keysOf = (run, name) => run.inputs(name).map(({ key }) => key);

test('a session prepares, steps, checks and commits, in that order', async () => {
  const run = await session(
    { setup: 'install', verify: 'check' },
    { callModel: model(calls('read'), calls('write')) },
  );
  expect(run.work().join(' ')).toBe(
    'prepare setup verify callModel runTool callModel runTool checkpoint callModel inspect verify guard commit release',
  );
  expect(run.result).toMatchObject({ state: 'done', steps: 3, result: 'Done.' });
});

describe('a final answer', () => {
  const withPlan = (...statuses) => {
    const items = statuses.map((status, index) => ({ text: `Item ${index + 1}`, status }));
    const runTool = () => ({ ...RESULT, effect: { kind: 'plan', items } });
    return session({}, { callModel: model(calls('read')), runTool });
  };

  test('stands while only the last item of the plan is in progress, and the proof names that item', async () => {
    const run = await withPlan('done', 'active');
    expect([run.result.state, run.result.steps, run.inputs('guard')[0].openItems]).toEqual(['done', 2, []]);
    expect(run.status().plan.at(-1).status).toBe('active');
    expect(describeProof(run.status().proof)).toContainEqual({
      text: 'The agent did not mark the last item of its plan done: Item 2',
      isWarning: true,
    });
  });

  test.each([
    ['done pending', ['Item 2']],
    ['active pending', ['Item 1', 'Item 2']],
    ['pending active', ['Item 1', 'Item 2']],
    ['active active', ['Item 1', 'Item 2']],
    ['active done', ['Item 1']],
  ])('goes back once, and then to the guard, if the plan is: %s', async (statuses, open) => {
    const run = await withPlan(...statuses.split(' '));
    expect([run.result.steps, run.inputs('guard')[0].openItems]).toEqual([3, open]);
  });
});

describe('keys', () => {
  const work = () => ({
    callModel: model(calls('read a', 'read b'), calls('write')),
    verify: inTurn(RED, RED, RED, { kind: 'passed' }),
  });

  test('are never shared by two pieces of work, also across a continue-as-new', async () => {
    const run = await session({ verify: 'check', historyLimit: 20 }, work());
    const keys = run.calls.flatMap(({ input }) => input.key ?? []);
    expect([run.result.state, run.runs > 2, keysOf(run, 'verify').length]).toEqual(['done', true, 4]);
    expect(new Set(keys).size).toBe(keys.length);
  });

  test('of a step do not depend on what else was done before', async () => {
    const toolKeys = async (profile) =>
      keysOf(await session(profile, work()), 'runTool').map((key) => key.slice(36));
    expect(await toolKeys({})).toEqual(['-1-call_0', '-1-call_1', '-2-call_0']);
    expect(await toolKeys({ setup: 'install', verify: 'check' })).toEqual(await toolKeys({}));
  });

  test('differ between two sessions', async () => {
    const [first, second] = [keysOf(await session(), 'callModel'), keysOf(await session(), 'callModel')];
    expect(first).not.toEqual(second);
  });
});

describe('an approval', () => {
  const asking = (profile) =>
    session(profile, { callModel: model(calls('write')), runTool: needsApproval() });

  test('lets exactly what was shown run, under the same key', async () => {
    const run = await asking();
    expect(run.status()).toMatchObject({ state: 'waiting', requests: [{ kind: 'tool' }] });
    await run.answer('allow');
    const [asked, ran] = run.inputs('runTool');
    expect([ran.key, ran.approved, run.result.state]).toEqual([asked.key, 'call 1', 'done']);
  });

  test("that is denied runs nothing, and the model gets the person's words", async () => {
    const run = await asking();
    await run.answer('deny', { message: 'Use git mv' });
    expect(run.inputs('runTool')).toHaveLength(1);
    expect(run.inputs('callModel')[1].additions).toMatchObject([
      { isError: true, instruction: 'Use git mv' },
    ]);
  });

  test('that nobody gives in time is a denial', async () => {
    const run = await asking({ approvalTimeoutMs: 60_000 });
    await run.wait(59_999);
    expect(run.status().state).toBe('waiting');
    await run.wait(1);
    expect(run.inputs('callModel')[1].additions[0].text).toContain('nobody approved');
  });

  test('is remembered up to the limit, and past it the log says that it is not', async () => {
    const rules = (step) => Array.from({ length: 400 }, (_, index) => `bash(rule-${step}-${index})`);
    const run = await session(
      {},
      { callModel: model(...Array(4).fill(calls('write'))), runTool: needsApproval(rules) },
    );
    for (let step = 1; step <= 3; step++) await run.answer('allow', { remember: true });
    expect(run.inputs('runTool').at(-1).grants).toEqual([...rules(1), ...rules(2)]);
    expect(run.events('decision').map(({ remembered }) => remembered?.length)).toEqual([400, 400, undefined]);
    expect(run.events('note')).toMatchObject([
      { text: expect.stringMatching(/^Not remembered: bash\(rule-3-0/) },
    ]);
  });
});

describe('an activity that fails', () => {
  test('parks the session, and is tried again under its key once that is allowed', async () => {
    const run = await session({}, { commit: inTurn(fails('The disk is full.'), {}) });
    expect(run.status().requests).toMatchObject([{ kind: 'fault', summary: 'The disk is full.' }]);
    await run.answer('allow');
    const [first, second] = keysOf(run, 'commit');
    expect([second, run.result.state]).toEqual([first, 'done']);
  });

  test('stops the session if that is denied', async () => {
    const run = await session({}, { commit: fails('The disk is full.') });
    await run.answer('deny');
    expect(run.result).toMatchObject({ state: 'stopped', result: 'Stopped: The disk is full.' });
  });
});

test('a stop halts the command in flight, and waits for its outcome', async () => {
  let finish;
  const run = await session(
    {},
    {
      callModel: model(calls('write', 'write too')),
      runTool: () => new Promise((resolve) => (finish = resolve)),
    },
  );
  await run.signal('stop');
  expect([run.inputs('halt')[0].keys, run.result]).toEqual([keysOf(run, 'runTool'), undefined]);
  finish(RESULT);
  await run.settle();
  expect([run.result.state, run.inputs('runTool').length]).toEqual(['stopped', 1]);
});

test('a spent budget parks before the next model call, and allowing adds the first amount', async () => {
  const run = await session({ budget: { usd: 2 } }, { callModel: model(calls('read a'), calls('read b')) });
  expect([run.status().requests[0].kind, run.inputs('callModel').length]).toEqual(['budget', 2]);
  await run.answer('allow');
  expect(run.result).toMatchObject({ state: 'done', budget: { usd: 4 } });
});

test('a verify that stays red is never done, and ends with a person', async () => {
  const run = await session({ verify: 'check' }, { verify: () => RED });
  expect([run.status().requests[0].kind, run.inputs('commit')]).toEqual(['stuck', []]);
});

test('a missing key is waited for without a request, and its arrival ends the wait', async () => {
  let hasKey = false;
  const noKey = { kind: 'fault', fault: { class: 'no-key', message: 'Set the key.' } };
  const run = await session({}, { callModel: (input) => model(hasKey ? ANSWER : noKey)(input) });
  for (let hours = 0; hours < 200; hours++) await run.wait(3_600_000);
  expect(run.status()).toMatchObject({ state: 'running', doing: WAITING_FOR_KEY, requests: [] });
  hasKey = true;
  await run.signal('keyArrived');
  expect(run.result.state).toBe('done');
});

describe('work that the worker has done already', () => {
  const made = { kind: 'calls', calls: [{ ...calls('read').calls[0], isMade: true }] };
  const local = (run) => run.calls.filter(({ isLocal }) => isLocal).map(({ name }) => name);

  test('is fetched by a local activity, under the key that the last call was given for it', async () => {
    const runTool = ({ checkpointKey }) => ({ ...RESULT, isCheckpointed: checkpointKey !== undefined });
    const run = await session({}, { callModel: model(made, calls('write', 'read')), runTool });
    expect(local(run)).toEqual(['runTool', 'checkpoint']);
    expect(run.inputs('runTool').map(({ checkpointKey }) => checkpointKey)).toEqual([
      undefined,
      undefined,
      ...keysOf(run, 'checkpoint'),
    ]);
  });

  test('is asked for through the server, under the same key, if that fails', async () => {
    const run = await session({}, { callModel: model(made), runTool: inTurn(fails('Timed out'), RESULT) });
    const keys = keysOf(run, 'runTool');
    expect([local(run), keys, run.result.state]).toEqual([['runTool'], [keys[0], keys[0]], 'done']);
  });

  test('is fetched from its host on a cluster', async () => {
    const place = () => ({ spec: 'spec', name: 'a', queue: 'queue-a', timeoutMs: 1 });
    const run = await session({ placed: true }, { place, callModel: model(made) });
    expect(run.calls.filter(({ name }) => name === 'runTool')).toMatchObject([{ taskQueue: 'queue-a' }]);
  });
});

describe('on a cluster', () => {
  const hosts = (...names) =>
    inTurn(...names.map((name) => ({ spec: 'spec', name, queue: `queue-${name}`, timeoutMs: 1 })));

  test.each([
    ['does not answer', new TimeoutFailure('Timed out', undefined, 'SCHEDULE_TO_START')],
    ['no longer has the workspace', ApplicationFailure.nonRetryable('Moved', MOVED)],
  ])('work stays on its host, and if that %s it goes to another under the same key', async (_, failure) => {
    const runTool = (input, { taskQueue }) => (taskQueue === 'queue-a' ? Promise.reject(failure) : RESULT);
    const run = await session(
      { placed: true },
      { place: hosts('a', 'b'), callModel: model(calls('read')), runTool },
    );
    expect(
      run.calls.flatMap(({ name, taskQueue }) => (taskQueue ? `${name}@${taskQueue.at(-1)}` : [])).join(' '),
    ).toBe('prepare@a callModel@a runTool@a runTool@b callModel@b inspect@b guard@b commit@b release@b');
    expect([new Set(keysOf(run, 'runTool')).size, run.result.host]).toEqual([1, 'b']);
  });
});

describe('nothing is dropped in silence', () => {
  test('an answer and 400 messages that arrive together are all logged, and all reach the model', async () => {
    const run = await session({}, { callModel: model(calls('write')), runTool: needsApproval() });
    const texts = Array.from({ length: 400 }, (_, index) => `Message ${index}`);
    run.send('approval', { id: run.status().requests[0].id, decision: 'allow' });
    for (const text of texts) run.send('message', { text });
    await run.settle();
    expect([run.events('decision').length, run.events('message').map(({ text }) => text)]).toEqual([
      1,
      texts,
    ]);
    expect(run.inputs('callModel')[1].additions.flatMap(({ text }) => text ?? [])).toEqual(texts);
  });

  test('a message that does not fit is refused, and the log says so', async () => {
    const run = await session({}, { callModel: hangs });
    for (let count = 0; count <= 500; count++) run.send('message', { text: 'Hurry' });
    await run.settle();
    expect(run.events('note')).toMatchObject([{ text: expect.stringContaining('too much is unread') }]);
  });

  test.each([
    ['message', 'hurry'],
    ['approval', { id: 7 }],
    ['news', { id: 'one.unit-1' }],
    ['directive', null],
    ['constructor', {}],
  ])('a malformed %s signal changes nothing, and is noted', async (name, payload) => {
    const run = await session({}, { callModel: hangs });
    const before = run.status();
    await run.signal(name, payload);
    expect(run.status()).toEqual(before);
    expect(run.events('note')).toMatchObject([{ text: expect.stringMatching(`Ignored an? ${name} signal`) }]);
  });
});

test('a tool learns of the steps that the store has failed to take, and of no others', async () => {
  const steps = model(calls('write'), calls('undo'));
  const run = await session({}, { callModel: (input) => ({ ...steps(input), reported: input.step !== 2 }) });
  expect(run.inputs('runTool').map(({ unsavedSteps }) => unsavedSteps)).toEqual([
    undefined,
    [{ step: 1, summary: 'write', base: 'base', checkpoint: 'files-1' }],
  ]);
});

test('conflict markers that an undo may have brought back are looked for again', async () => {
  const runTool = () => ({ ...RESULT, effect: { kind: 'conflicts', paths: ['a.txt'] } });
  const run = await session({}, { callModel: model(calls('undo')), runTool });
  expect(run.inputs('inspect').map(({ conflicts }) => conflicts)).toEqual([['a.txt']]);
});
