import { newCourse } from '../../../workflows/protocol/course.ts';
import { ACTIVITIES, hangs, inTurn, launch, news, RED } from '../activities.ts';
import { campaign, changes, done, failed, unit } from './support.ts';

const PASSED = { kind: 'passed' };
const filesOf = (index) => ({ base: 'base', checkpoint: `s${index}` });
const script =
  (outcomeOf = () => ({})) =>
  ({ indexes }) => ({
    scripted: indexes.map((index) => ({ kind: 'passed', index, files: filesOf(index), ...outcomeOf(index) })),
  });
const receipt = (run) => run.events('note').at(-1).text;

describe('--script', () => {
  test('what passes lands with no session, and the rest goes to an agent with the result and the failure', async () => {
    const scriptUnits = script(
      (index) => index === 1 && { kind: 'needs-agent', note: 'No.', feedback: { stored: 'why' } },
    );
    const verify = ({ checkpoint }) => (checkpoint.includes('s2') ? RED : PASSED);
    const run = await campaign('abcd', { script: 'codemod' }, { scriptUnits, verify });
    await run.wait(20_000);
    expect(changes(run, 'landed')).toEqual(
      ['a', 'd'].map((name, place) => ({ index: 3 * place, name, byScript: true })),
    );
    expect(run.inputs('briefUnit')).toMatchObject([
      { files: filesOf(1), feedback: { stored: 'why' } },
      {
        files: filesOf(2),
        feedback: { stored: 'red', text: expect.stringContaining("The script's change") },
      },
    ]);
  });

  test('the canary counts its units, and a lost campaign joins the run that it had begun', async () => {
    const run = await campaign(
      'abcd',
      { script: 'codemod', canary: 1 },
      { scriptUnits: inTurn(hangs, script()) },
    );
    await run.restore();
    const [first, second, ...rest] = run.inputs('scriptUnits');
    expect([first.indexes, second, rest, run.status().requests[0].kind]).toEqual([[0], first, [], 'review']);
    await run.answer('allow');
    expect([run.result.units.landed, run.started]).toEqual([4, []]);
  });
});

test('--escalate gives a unit one more try before it parks', async () => {
  const run = await campaign('a', { escalate: 'strong' });
  await run.signal('news', failed(1));
  expect(run.inputs('briefUnit')[1]).toMatchObject({ escalated: true, renew: true });
  await run.signal('news', failed(1));
  expect([run.status().units.parked, run.started.length]).toEqual([1, 2]);
});

describe('retry and skip', () => {
  const findUnits =
    (states) =>
    ({ wanted }) => ({
      units: wanted.flatMap((name) => (states[name] ? { name, after: [], ...states[name] } : [])),
      unknown: wanted.filter((name) => !states[name]),
    });

  test('they take chosen units while others are at work, and a message reaches only those', async () => {
    const run = await campaign('abcd', {}, { findUnits: findUnits({}) });
    await run.signal('news', failed(1));
    await run.signal('skip', { units: ['d', 'b'] });
    expect(run.sent.at(-1)).toMatchObject({ id: unit(2), payload: { stopping: true } });
    await run.signal('news', news(unit(2), { state: 'stopped' }));
    await run.signal('retry', { units: ['a'], message: 'Use the v2 client' });
    expect(run.inputs('briefUnit').at(-1)).toMatchObject({ id: unit(1), said: 'advice' });
    expect(run.inputs('advise')).toMatchObject([{ isPrivate: true }]);
    for (const number of [1, 3]) await run.signal('news', done(number));
    expect(run.result.units).toMatchObject({ landed: 2, skipped: 2 });
  });

  test('a landed unit is done again in its own session, and is counted once', async () => {
    const run = await campaign(
      'ab',
      {},
      { findUnits: findUnits({ a: { index: 0, state: 'landed', session: unit(1) } }) },
    );
    await run.signal('news', done(1));
    await run.signal('skip', { units: ['a'] });
    expect(receipt(run)).toMatch(/a has landed already/);
    await run.signal('retry', { units: ['a', 'z'] });
    expect(receipt(run)).toMatch(/no unit z/);
    await run.signal('retry', { units: ['a'] });
    expect(run.inputs('briefUnit').at(-1)).toMatchObject({ id: unit(1), startsOver: true });
    for (const number of [1, 2]) await run.signal('news', done(number));
    expect(run.result.units).toMatchObject({ total: 2, landed: 2 });
  });

  test('units that are tried again keep to their order', async () => {
    const listUnits = () => ({
      units: [
        { name: 'a', after: [] },
        { name: 'b', after: [0] },
        { name: 'c', after: [] },
      ],
    });
    const states = {
      a: { index: 0, state: 'skipped', session: unit(1) },
      b: { index: 1, state: 'skipped', after: [0] },
    };
    const run = await campaign('abc', { parallel: 3 }, { listUnits, findUnits: findUnits(states) });
    await run.signal('news', failed(1));
    await run.signal('skip');
    await run.signal('retry', { units: ['a', 'b'] });
    const started = () => run.inputs('briefUnit').map(({ assignment }) => assignment.index);
    expect(started()).toEqual([0, 2, 0]);
    await run.signal('news', done(1));
    expect(started()).toEqual([0, 2, 0, 1]);
  });

  test('a retry is refused once too many units are waiting to be done', async () => {
    const landed = ({ wanted }) => ({
      units: wanted.map((name) => ({ name, after: [], index: 0, state: 'landed' })),
      unknown: [],
    });
    const run = await campaign('ab', {}, { findUnits: landed });
    await run.signal('news', done(1));
    for (let batch = 0; batch < 8; batch++)
      await run.signal('retry', { units: Array.from({ length: 200 }, (_, place) => `${batch}-${place}`) });
    expect(receipt(run)).toMatch(/at most 1500 units to be done; wait/);
  });

  test('allowing the parked units verifies their trees again, since the cause may lie outside', async () => {
    let isDown = true;
    const verify = ({ baseline }) => (baseline || !isDown ? PASSED : RED);
    const run = await campaign('a', {}, { verify });
    for (let tries = 0; tries < 4; tries++) await run.signal('news', done(1));
    isDown = false;
    await run.answer('allow');
    await run.signal('news', done(1));
    expect(run.result.units.landed).toBe(1);
  });

  test('a review that was open when the campaign stopped is not shown again after more has landed', async () => {
    const activities = {
      findUnits: findUnits({ a: { index: 0, state: 'landed', session: unit(1) } }),
      describeChanges: ({ checkpoint }) => ({ summary: checkpoint, detail: '' }),
    };
    const run = await campaign('a', {}, activities, { review: true });
    await run.signal('news', done(1));
    await run.signal('stop');
    await run.restore(['retry', { units: ['a'] }]);
    await run.signal('news', done(1, 'more'));
    expect(run.status().requests[0].summary).toBe('base+u1+more');
  });

  test('a landed unit that adds nothing when it is done again does not count as unchanged', async () => {
    const mergeUnits = inTurn(ACTIVITIES.mergeUnits, ({ tip, offers }) => ({
      candidate: tip,
      merged: offers.map(({ id }) => ({ id, kind: 'applied', strayed: [], isEmpty: true })),
    }));
    const landed = findUnits({ a: { index: 0, state: 'landed', session: unit(1) } });
    const run = await campaign('ab', {}, { mergeUnits, findUnits: landed });
    await run.signal('news', done(1));
    await run.signal('retry', { units: ['a'] });
    for (const number of [1, 2]) await run.signal('news', done(number));
    expect(changes(run, 'landed').map(({ name, unchanged }) => [name, unchanged])).toEqual([
      ['a', undefined],
      ['a', undefined],
      ['b', true],
    ]);
  });

  test('the result names a task of its own that was skipped', async () => {
    const run = await campaign('a', { after: true });
    await run.signal('news', done(1));
    await run.signal('skip', { units: ['--after'] });
    await run.signal('news', news('one.after-2', { state: 'stopped' }));
    expect(run.result.result).toBe('Landed 1 of 1 unit on belay/one. It went without --after.');
  });

  test('a skip answers for the request about parked units', async () => {
    const run = await campaign('a');
    await run.signal('news', failed(1));
    await run.signal('skip');
    expect(run.result).toMatchObject({ state: 'done', requests: [], units: { skipped: 1 } });
  });
});

test('--sweep does again what is still listed, until a round gains nothing, and the result says what is left', async () => {
  const round =
    (gained) =>
    ({ tip, list }) => ({
      listing: { tip, summary: 'It still lists a.' },
      list: { hash: list, total: 2 },
      known: [0],
      gained,
    });
  const findUnits = () => ({
    units: [{ index: 0, name: 'a', after: [], state: 'landed', session: unit(1) }],
  });
  const run = await campaign('ab', { sweep: true }, { sweep: inTurn(round(true), round(false)), findUnits });
  for (const number of [1, 2, 1]) await run.signal('news', done(number));
  expect(run.inputs('briefUnit')[2].feedback.text).toMatch(/still names it/);
  expect(run.result.result).toBe('Landed 2 of 2 units on belay/one. It still lists a.');
});

describe('set', () => {
  const reconfigure =
    (units) =>
    ({ wanted }) => ({
      kind: 'changed',
      profile: launch({
        verify: wanted.verify ?? 'check',
        verifyRetries: 0,
        campaign: { list: { hash: units, total: units.length }, parallel: wanted.parallel ?? 1 },
      }).profile,
      changes: Object.keys(wanted).map((name) => ({ name })),
      notes: [],
    });

  test('after a wrong verify is corrected, the tip is checked and parked units land with no agent', async () => {
    const verify = ({ baseline }) => (baseline || run.events('configured').length > 0 ? PASSED : RED);
    const run = await campaign('a', {}, { verify, reconfigure: reconfigure('a') });
    for (let tries = 0; tries < 4; tries++) await run.signal('news', done(1));
    expect(run.status().units.parked).toBe(1);
    await run.signal('configure', { verify: 'right' });
    expect([run.result.units.landed, run.result.proof.verify, run.started.length]).toEqual([1, 'right', 4]);
    expect(run.inputs('verify').filter(({ baseline }) => baseline)).toHaveLength(2);
  });

  test('a batch that passed the old verify before a pause is checked by the new one', async () => {
    const held = {};
    const verify = inTurn(PASSED, () => new Promise((resolve) => (held.resolve = resolve)), PASSED, RED);
    const run = await campaign('a', {}, { verify, reconfigure: reconfigure('a') });
    await run.signal('news', done(1));
    await run.signal('pause');
    held.resolve(PASSED);
    await run.settle();
    await run.signal('configure', { verify: 'stricter' });
    await run.signal('resume');
    const { requests, proof } = run.status();
    expect([requests[0].summary, proof.verify]).toEqual([
      expect.stringMatching(/`stricter` exited/),
      undefined,
    ]);
  });

  test.each([
    ['verify', {}],
    ['finalVerify', { finalVerify: 'watch' }],
  ])('a %s that never ends is cut short by a new one', async (name, settings) => {
    const run = await campaign('a', settings, { [name]: hangs });
    await run.signal('news', done(1));
    await run.signal('configure', { [name]: 'once' });
    expect(run.inputs('halt')).toMatchObject([{ keys: [run.inputs(name)[0].key] }]);
  });

  test('a campaign that version 1 stopped stays stopped', async () => {
    const readCourse = () => ({ course: { ...newCourse(), list: { hash: 'a', total: 1 } } });
    const run = await campaign('a', {}, { readCourse, reconfigure: reconfigure('a') });
    await run.signal('stop');
    await run.signal('news', news(unit(1), { state: 'stopped' }));
    for (const report of run.reports) delete report.snapshot;
    await run.restore(['configure', { parallel: 3 }]);
    expect([run.status().state, run.events('configured').length, run.started.length]).toEqual([
      'stopped',
      1,
      1,
    ]);
  });

  test('more slots are used at once, and a running unit starts again under a new check', async () => {
    const run = await campaign('ab', { parallel: 1 }, { reconfigure: reconfigure('ab') });
    await run.signal('configure', { parallel: 2, verifyUnit: 'quick' });
    expect(run.sent.at(-1)).toMatchObject({ id: unit(1), payload: { isOutdated: true, stopping: false } });
    await run.signal('news', news(unit(1), { state: 'stopped' }));
    expect(run.started.map(({ id }) => id)).toEqual([1, 2, 1].map(unit));
    expect(run.inputs('briefUnit')[2].feedback.text).toBe('The user has changed --verify-unit to `quick`.');
  });
});

test('--judge reads the whole branch at the end, and what it sends back gets a fix', async () => {
  const verdict = (passed) => ({ judgement: { passed, stored: 'why' }, objections: {} });
  const activities = {
    briefJudge: () => ({ profile: launch().profile }),
    readAudit: inTurn(verdict(false), verdict(true)),
  };
  const run = await campaign('a', {}, activities, { judge: true });
  const finish = (files) =>
    run.signal(
      'news',
      news(run.started.at(-1).id, { state: 'done', result: { text: '', stored: 'answer', files } }),
    );
  await run.signal('news', done(1));
  await finish();
  expect(run.inputs('briefUnit')[1]).toMatchObject({
    assignment: { kind: 'judge-fix' },
    feedback: { stored: 'why' },
  });
  await finish({ base: 'base', checkpoint: 'fix' });
  await finish();
  expect(run.inputs('briefJudge').map(({ checkpoint }) => checkpoint)).toEqual(['base+u1', 'base+u1+fix']);
  expect(run.result.state).toBe('done');
});

test('a verdict counts only for the tip that the judge has read', async () => {
  const activities = {
    briefJudge: () => ({ profile: launch().profile }),
    readAudit: () => ({ judgement: { passed: true }, objections: {} }),
    findUnits: () => ({
      units: [{ index: 0, name: 'a', after: [], state: 'landed', session: unit(1) }],
      unknown: [],
    }),
  };
  const run = await campaign('a', {}, activities, { judge: true });
  await run.signal('news', done(1));
  const judge = run.started.at(-1).id;
  await run.signal('retry', { units: ['a'] });
  await run.signal('news', done(1, 'more'));
  await run.signal('news', news(judge, { state: 'done', result: { text: '', stored: 'answer' } }));
  expect(run.inputs('briefJudge').map(({ checkpoint }) => checkpoint)).toEqual(['base+u1', 'base+u1+more']);
});
