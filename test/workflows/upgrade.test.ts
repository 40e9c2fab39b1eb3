// Cuts a session off at each of its activities in turn. test/upgrade does so at a few, with all the real parts.
import { HAND_OVER_SIGNAL, VERSION } from '../../workflows/protocol/version.ts';
import {
  ACTIVITIES,
  calls,
  fails,
  hangs,
  inTurn,
  launch,
  model,
  needsApproval,
  news,
  RED,
  RESULT,
} from './activities.ts';
import { simulate } from './simulator.ts';

const PROFILE = { setup: 'install', verify: 'check', budget: { usd: 50 } };
const HAND_OVER = { requests: [], handOver: { version: VERSION, taskQueue: 'work' } };
const ofVersion1 = (profile) => ({ ...launch(profile), version: undefined });

/** The activities of a session of several steps, done once for each key. Number `cutAt` of them never returns. */
function cutOff(cutAt) {
  const verify = inTurn(RED, RED, RED, { kind: 'passed' });
  const all = { ...ACTIVITIES, callModel: model(calls('read a', 'read b'), calls('write', 'write')), verify };
  const outcomes = new Map();
  const done = [];
  const once = (name) => (input) => {
    if (outcomes.has(input.key)) return outcomes.get(input.key);
    outcomes.set(input.key, all[name](input));
    return done.push(name) === cutAt ? hangs() : outcomes.get(input.key);
  };
  const names = Object.keys(all).filter((name) => name !== 'publish');
  return { done, activities: Object.fromEntries(names.map((name) => [name, once(name)])) };
}

async function uncutWork() {
  const { done, activities } = cutOff(0);
  await simulate('session', launch(PROFILE), activities);
  return done;
}

test('at whichever activity a session of version 1 is handed over, each piece of work is done once', async () => {
  const whole = await uncutWork();
  expect(whole).toHaveLength(20);
  const unguarded = whole.filter((name) => name !== 'guard');
  for (let cutAt = 1; cutAt <= unguarded.length; cutAt++) {
    const { done, activities } = cutOff(cutAt);
    const run = await simulate('session', ofVersion1(PROFILE), activities);
    await run.signal(HAND_OVER_SIGNAL, HAND_OVER);
    // Work that had passed all the checks of its own version is not held up again.
    const expected = cutAt > unguarded.indexOf('commit') ? unguarded : whole;
    expect([cutAt, run.runs, run.result?.state, done]).toEqual([cutAt, 2, 'done', expected]);
  }
});

test('at whichever activity a workflow is lost, the store is enough to go on, and no tool runs twice', async () => {
  const whole = await uncutWork();
  const costly = (names) => names.filter((name) => ['callModel', 'runTool', 'setup'].includes(name));
  for (let cutAt = 1; cutAt <= whole.length; cutAt++) {
    const { done, activities } = cutOff(cutAt);
    const run = await simulate('session', launch(PROFILE), activities);
    await run.restore();
    expect([cutAt, run.result?.state, costly(done)]).toEqual([cutAt, 'done', costly(whole)]);
  }
});

test('an open request, the budget, grants and unread messages cross the hand-over', async () => {
  const activities = {
    callModel: model(calls('write'), calls('write')),
    runTool: needsApproval(() => ['bash(ls)']),
  };
  const run = await simulate('session', ofVersion1(), activities);
  await run.answer('allow', { remember: true });
  await run.signal('budget', { usd: 7 });
  await run.signal('message', { text: 'Mind the docs' });
  const before = run.status();
  await run.signal(HAND_OVER_SIGNAL, HAND_OVER);
  expect([run.runs, run.status()]).toEqual([2, { ...before, unread: 1 }]);
  await run.answer('allow');
  expect(run.inputs('runTool').at(-1).grants).toEqual(['bash(ls)']);
  expect(run.inputs('callModel').at(-1).additions).toContainEqual({ kind: 'message', text: 'Mind the docs' });
});

test.each(['listUnits', 'briefUnit', 'mergeUnits', 'land'])(
  'a campaign of version 1 that is handed over in %s starts and lands its unit once',
  async (name) => {
    const profile = { campaign: { list: { hash: 'a', total: 1 }, parallel: 1 } };
    const run = await simulate('campaign', ofVersion1(profile), { [name]: inTurn(hangs, ACTIVITIES[name]) });
    const finish = () =>
      run.signal(
        'news',
        news('one.unit-1', { state: 'done', result: { text: '', files: { checkpoint: 'u1' } } }),
      );
    await finish();
    await run.signal(HAND_OVER_SIGNAL, HAND_OVER);
    if (!run.result) await finish();
    expect([run.started.length, run.result.checkpoint]).toEqual([1, 'base+u1']);
    expect(new Set(run.inputs('land').map(({ key }) => key)).size).toBe(1);
  },
);

test('a session that is lost right after its hand-over still joins its command, and keeps its messages', async () => {
  const run = await simulate('session', ofVersion1(), {
    callModel: model(calls('write')),
    runTool: inTurn(hangs, hangs, RESULT),
  });
  await run.signal('message', { text: 'Mind the docs' });
  await run.signal(HAND_OVER_SIGNAL, HAND_OVER);
  await run.restore();
  expect(new Set(run.inputs('runTool').map(({ key }) => key)).size).toBe(1);
  expect(run.inputs('callModel')[1].additions).toContainEqual({ kind: 'message', text: 'Mind the docs' });
});

test("a fault that came of Belay's files being replaced ends with the hand-over", async () => {
  const callModel = inTurn(fails("Cannot find module '/lib/belay-agent/package.json'"), model());
  const run = await simulate('session', ofVersion1(), { callModel });
  expect(run.status().requests).toMatchObject([{ kind: 'fault' }]);
  await run.signal(HAND_OVER_SIGNAL, HAND_OVER);
  expect([run.result.state, run.events('request-closed').length]).toEqual(['done', 1]);
});

test('a run of a newer version is refused by name', async () => {
  await expect(simulate('session', { ...launch(), version: VERSION + 1 })).rejects.toThrow(
    'written by a newer Belay',
  );
});
