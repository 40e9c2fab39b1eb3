import { hangs, inTurn, launch, news, RED } from '../activities.ts';
import { simulate } from '../simulator.ts';
import { campaign, done, unit } from './support.ts';

const slots = (run) => run.inputs('briefUnit').map(({ slot }) => slot);

test('units take turns in the slots, and each lands on the tip that the last one left', async () => {
  const run = await campaign('abc');
  expect(slots(run)).toEqual([1, 2]);
  for (const number of [2, 1, 3]) await run.signal('news', done(number));
  expect(slots(run)).toEqual([1, 2, 2]);
  expect(run.result).toMatchObject({ state: 'done', checkpoint: 'base+u2+u1+u3', units: { landed: 3 } });
});

test('a red batch is halved until the cause is found, and only that unit goes back', async () => {
  const verify = ({ checkpoint }) => (checkpoint.includes('bad') ? RED : { kind: 'passed' });
  const run = await campaign('abcd', { parallel: 4 }, { verify });
  for (const number of [1, 2, 3, 4]) run.send('news', done(number, number === 3 ? 'bad' : undefined));
  await run.settle();
  expect(run.inputs('land').at(-1).to).toBe('base+u1+u2+u4');
  expect(run.inputs('briefUnit').slice(4)).toMatchObject([{ id: unit(3), feedback: { stored: 'red' } }]);
});

test('a unit that waits for a person makes way, and gets the next free slot', async () => {
  const run = await campaign('ab', { parallel: 1 });
  const requests = [{ id: 'abcd.1', session: unit(1), kind: 'question', summary: 'Sure?', detail: '' }];
  await run.signal('news', news(unit(1), { state: 'waiting', requests }));
  expect([run.sent.at(-1).payload.slot, slots(run)]).toEqual([null, [1]]);
  await run.signal('news', news(unit(1), { state: 'waiting', requests, vacated: true }));
  await run.signal('news', news(unit(1), { vacated: true, wantsSlot: true }));
  expect([slots(run), run.inputs('moveUnit')]).toEqual([[1, 1], []]);
  await run.signal('news', done(2));
  expect(run.sent.at(-1)).toMatchObject({ id: unit(1), payload: { slot: { workspace: '/slot-1' } } });
});

test('no unit starts past the canary until its review is passed', async () => {
  const run = await campaign('abc', { canary: 1 });
  await run.signal('news', done(1));
  expect([run.status().requests[0].kind, run.started.length]).toEqual(['review', 1]);
  await run.answer('allow');
  expect(run.started).toHaveLength(3);
});

test('a failed unit is parked while the rest land, and is then asked about', async () => {
  const run = await campaign('ab');
  await run.signal('news', news(unit(1), { state: 'failed', result: { text: 'It gave up.' } }));
  expect(run.status().requests).toEqual([]);
  await run.signal('news', done(2));
  await run.answer('deny');
  expect(run.result.units).toMatchObject({ landed: 1, skipped: 1 });
});

test('a campaign that is lost as its branch moves repeats that very move, and merges nothing again', async () => {
  const run = await campaign('a', {}, { land: inTurn(hangs, {}) });
  await run.signal('news', done(1));
  await run.restore();
  const [first, second] = run.inputs('land');
  expect([second, run.inputs('mergeUnits').length, run.result.units.landed]).toEqual([first, 1, 1]);
});

test.each(['setup', 'finalVerify'])('a campaign that is lost during %s joins that command', async (name) => {
  const passed = { kind: 'passed' };
  const profile = {
    setup: 'install',
    campaign: { list: { hash: 'a', total: 1 }, parallel: 1, finalVerify: 'check' },
  };
  const run = await simulate('campaign', launch(profile), {
    finalVerify: () => passed,
    [name]: inTurn(hangs, passed),
  });
  await run.signal('news', done(1));
  await run.restore();
  const [first, second] = run.inputs(name);
  expect(second.key).toBe(first.key);
});
