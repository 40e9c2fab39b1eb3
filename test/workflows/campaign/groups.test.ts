import fc from 'fast-check';
import { RED } from '../activities.ts';
import { campaign, changes, done, unit } from './support.ts';

/** Red if a tree has `bad`, or only part of a group. */
const needing =
  (groups) =>
  ({ checkpoint }) => {
    const has = (number) => checkpoint.split('+').includes(`u${number}`);
    const isSplit = groups.some((group) => group.some(has) && !group.every(has));
    return isSplit || checkpoint.includes('bad') ? { ...RED, gist: 'f is not defined' } : { kind: 'passed' };
  };
const treesOf = (run) => run.inputs('verify').map(({ checkpoint }) => checkpoint.split('+').sort().join());
const returns = (run) =>
  run
    .inputs('briefUnit')
    .filter(({ feedback }) => feedback)
    .map(({ id }) => id);

test('a red unit waits for those still at work, and three that need each other land together', async () => {
  const run = await campaign('abc', { parallel: 3 }, { verify: needing([[1, 2, 3]]) });
  for (const number of [1, 2, 3]) await run.signal('news', done(number));
  expect([run.result.units.landed, returns(run), run.inputs('land').length]).toEqual([3, [], 1]);
  expect(run.inputs('verify').at(-1).landing.units).toEqual(['a', 'b', 'c']);
});

test('a large group is logged as its first 20 names and a count of the rest', async () => {
  const names = 'abcdefghijklmnopqrstuvw';
  const numbers = [...names].map((_, index) => index + 1);
  const relateUnits = ({ units }) => ({
    groups: [units.flatMap(({ name }, place) => (name === 'x' ? [] : place))],
  });
  const run = await campaign(
    `${names}x`,
    { parallel: 24, canary: 0 },
    { verify: needing([numbers]), relateUnits },
  );
  // With a bad unit in their midst, they can land only as a group.
  for (const number of numbers.slice(0, 12)) await run.signal('news', done(number));
  await run.signal('news', done(24, 'bad'));
  for (const number of numbers.slice(12)) await run.signal('news', done(number));
  const { units, moreUnits } = run
    .inputs('verify')
    .findLast(({ checkpoint }) => !checkpoint.includes('bad')).landing;
  const [{ landedWith, moreLandedWith }] = changes(run, 'landed');
  expect([units.length, moreUnits, landedWith.length, moreLandedWith]).toEqual([20, 3, 20, 2]);
});

test('a group lands although a bad unit is among it, which alone goes back, and no tree is verified twice', async () => {
  const run = await campaign('abcde', { parallel: 5 }, { verify: needing([[1, 3, 5]]) });
  for (const number of [1, 2, 3, 4, 5])
    await run.signal('news', done(number, number === 2 ? 'bad' : undefined));
  expect([run.status().units.landed, returns(run)]).toEqual([4, [unit(2)]]);
  expect(changes(run, 'landed').find(({ name }) => name === 'a').landedWith).toEqual(['c', 'e']);
  expect(changes(run, 'pending')).toMatchObject([
    { note: 'verify exited with status 1: f is not defined', failure: { command: 'check', stored: 'red' } },
  ]);
  expect(new Set(treesOf(run)).size).toBe(treesOf(run).length);
});

test('a unit is not kept waiting for long, and once parked it lands with a partner that comes later', async () => {
  const run = await campaign('ab', {}, { verify: needing([[1, 2]]) }, { verifyRetries: 1 });
  for (let tries = 0; tries < 4; tries++) {
    await run.signal('news', done(1));
    await run.wait(20_000);
  }
  // The run before any work, and one with its retry for the four offers of the same files.
  expect([run.status().units.parked, treesOf(run).length]).toEqual([1, 3]);
  await run.signal('news', done(2));
  expect(run.result.units).toMatchObject({ landed: 2, parked: 0 });
});

test('units whose failures name each other are tried together, however many are bad', async () => {
  const relateUnits = ({ units }) => ({
    groups: [['a', 'e'].map((name) => units.findIndex((one) => one.name === name))],
  });
  const run = await campaign('abcde', { parallel: 5 }, { verify: needing([[1, 5]]), relateUnits });
  for (const number of [1, 2, 3, 4, 5])
    await run.signal('news', done(number, number % 4 === 1 ? undefined : `bad${number}`));
  expect([changes(run, 'landed').map(({ name }) => name), returns(run).length]).toEqual([['a', 'e'], 3]);
});

test('a partner that comes while a red batch is being split is tried before anyone is blamed', async () => {
  const check = needing([[1, 3]]);
  const verify = (input) => {
    if (input.landing?.units.join() === 'b') run.send('news', done(3));
    return check(input);
  };
  const run = await campaign('abc', { parallel: 3 }, { verify });
  for (const number of [1, 2]) await run.signal('news', done(number));
  await run.wait(20_000);
  expect([run.result.units.landed, returns(run)]).toEqual([3, []]);
});

test('a group that passes but tests less does not land, and the log says why, once', async () => {
  const check = needing([[1, 2]]);
  const less = { ...RED, how: 'no longer tests all that it did', needsRecount: true };
  const verify = (input) => (/u1.*u2|u2.*u1/.test(input.checkpoint) ? less : check(input));
  const run = await campaign('ab', {}, { verify });
  for (const number of [1, 1, 1, 1, 2, 2]) {
    await run.signal('news', done(number));
    await run.wait(20_000);
  }
  expect([run.status().units.landed, run.events('note').map(({ text }) => text)]).toEqual([
    0,
    [expect.stringMatching(/pass only together, but `check` then no longer tests all/)],
  ]);
});

test('wherever ten groups of three stand among a hundred units, all land and none goes back', async () => {
  const numbers = Array.from({ length: 100 }, (_, index) => index + 1);
  const names = String.fromCharCode(...numbers.map((number) => 0x100 + number));
  const property = fc.asyncProperty(
    fc.shuffledSubarray(numbers, { minLength: 30, maxLength: 30 }),
    async (chosen) => {
      const groups = Array.from({ length: 10 }, (_, index) => chosen.slice(3 * index, 3 * index + 3));
      const run = await campaign(
        names,
        { parallel: 4, canary: 0 },
        { verify: needing(groups) },
        { verifyRetries: 1 },
      );
      for (const number of numbers) await run.signal('news', done(number));
      expect([run.result.units.landed, returns(run)]).toEqual([100, []]);
      expect(treesOf(run).length).toBeLessThanOrEqual(60);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 3 });
});
