import { gate } from '../support/wait.ts';
import { answerOf, fails, inTurn, launch, model, news } from './activities.ts';
import { simulate } from './simulator.ts';

const MINUTE = 60_000;
const TARGET = { remote: 'origin', host: 'forge', owner: 'o', repo: 'r', base: 'main' };
const QUIET = { kind: 'seen', pollMs: MINUTE, state: 'open', head: 'ours', base: 'main', checks: 'pending' };
const DOWN = { kind: 'unavailable', reason: 'It is down.' };

const withPull = (profile = {}) => launch({ pr: {}, ...profile });

/** A session with `--pr` whose work is done. `forge` is what a look finds, and a test changes it. */
async function following(activities = {}, start = withPull()) {
  const forge = { ...QUIET };
  const world = await simulate('session', start, {
    findTarget: () => ({ kind: 'found', target: TARGET }),
    pushWork: () => ({ kind: 'pushed', head: 'ours' }),
    writePull: () => ({ kind: 'written', number: 7, url: 'https://forge/7' }),
    postAnswers: () => ({ kind: 'posted' }),
    lookAtPull: ({ answered }) => ({ ...forge, asked: answered.length === 0 ? forge.asked : undefined }),
    readFailures: () => ({
      kind: 'read',
      names: ['ci'],
      stored: 'log',
      preview: '',
      fingerprint: forge.failure,
    }),
    storeAnswer: () => ({ stored: 'again' }),
    ...activities,
  });
  const change = (news) => (Object.assign(forge, news), world.wait(12 * MINUTE));
  return Object.assign(world, { change, count: (name) => world.inputs(name).length });
}

const red = (failure, failedRuns = failure) => ({ checks: 'failed', failure, failedRuns });
const taken = (conflicts) => ({
  kind: 'taken',
  base: 'base',
  checkpoint: 'merged',
  commit: 'theirs',
  parents: [],
  conflicts,
});
const ASKED = { asked: { remarks: [{ id: 'c1' }], message: 'Rename it.' } };

test('a month of waiting continues as new, at one look in ten polls, and tells the store nothing', async () => {
  const world = await following({}, withPull({ historyLimit: 2000 }));
  const reports = world.reports.length;
  for (let minutes = 0; minutes < 30 * 24 * 60; minutes += 11) await world.wait(11 * MINUTE);
  const looks = world.calls.filter(({ name }) => name === 'lookAtPull');
  expect(looks.length).toBeGreaterThan(3900);
  expect(looks.filter(({ run }) => run === 2).length).toBeLessThan(2000 / 6 + 1);
  expect([world.status().state, world.reports.length]).toEqual(['done', reports]);

  await world.wait(11 * MINUTE);
  const before = world.count('lookAtPull');
  for (let minutes = 0; minutes < 60; minutes++) await world.wait(MINUTE);
  expect(world.count('lookAtPull') - before).toBeLessThanOrEqual(6);
});

test('a forge that is down is waited for as long as it asks, and the session is done only after that', async () => {
  const pushWork = inTurn({ ...DOWN, retryAfterMs: 5 * MINUTE }, DOWN, { kind: 'pushed', head: 'ours' });
  const world = await following({ pushWork });
  await world.wait(4 * MINUTE);
  expect(world.status()).toMatchObject({ state: 'running', doing: 'waiting for the forge', requests: [] });
  expect(world.count('pushWork')).toBe(1);
  await world.wait(MINUTE);
  await world.wait(MINUTE);
  expect(world.status()).toMatchObject({ state: 'done', following: true, pullRequests: [{ number: 7 }] });
});

test.each([
  ['a fault', { kind: 'fault', reason: 'The token has expired.' }],
  ['a failure of the activity', fails('The token has expired.')],
])('%s is one request, which goes away with its cause', async (_, setback) => {
  const world = await following({ lookAtPull: inTurn(setback, setback, QUIET) });
  await world.wait(10 * MINUTE);
  expect(world.status()).toMatchObject({
    state: 'waiting',
    requests: [{ kind: 'fault', summary: 'The token has expired.' }],
  });
  await world.wait(10 * MINUTE);
  expect([world.status().state, world.events('request').length]).toEqual(['done', 1]);
});

test('to deny a fault ends the following, and the work stays done', async () => {
  const world = await following({ pushWork: () => ({ kind: 'fault', reason: 'It is protected.' }) });
  await world.answer('deny');
  expect([world.result.state, world.result.following]).toEqual(['done', undefined]);
});

test('a person is asked after two rounds on one failure, and their advice gives it two more', async () => {
  const world = await following();
  await world.change(red('same'));
  expect([world.count('callModel'), world.status().requests[0].kind]).toEqual([3, 'stuck']);
  expect(world.inputs('callModel')[1].additions.slice(-2)).toMatchObject([
    { kind: 'message' },
    { kind: 'note', stored: 'log' },
  ]);
  await world.change({});
  expect([world.count('readFailures'), world.events('request').length]).toEqual([3, 1]);

  await world.answer('allow', { message: 'Pin the version.' });
  expect(JSON.stringify(world.inputs('callModel')[3].additions)).toContain('Pin the version.');
  expect([world.count('callModel'), world.status().state]).toEqual([5, 'waiting']);
});

test('a failure that a person has left alone stays so when it is run again, and another does not', async () => {
  const world = await following();
  await world.change(red('same'));
  await world.answer('deny');
  await world.change(red('same', 'again'));
  expect([world.count('callModel'), world.status().state]).toEqual([3, 'done']);
  await world.change(red('other'));
  expect(world.count('callModel')).toBe(5);
});

test('ever new failures reach a person too', async () => {
  let round = 0;
  const readFailures = () => ({
    kind: 'read',
    names: ['ci'],
    stored: 'log',
    preview: '',
    fingerprint: `${round++}`,
  });
  const world = await following({ readFailures });
  await world.change(red('any'));
  expect(world.status().requests[0].summary).toContain('After 6 rounds');
});

test('the checks of the commit before a push are not acted on', async () => {
  const world = await following({ fetchHead: () => ({ kind: 'fetched', commit: 'ours' }) });
  await world.change({ ...red('old'), head: 'earlier' });
  expect([world.count('callModel'), world.count('takeIn')]).toEqual([1, 0]);
  expect(world.status().pullRequests[0].checks).toBe('pending');
});

test('a comment gets the answer to it, and not that to a conflict which came up before the push', async () => {
  const pushed = { kind: 'pushed', head: 'ours' };
  const world = await following({
    callModel: model(answerOf('First.'), answerOf('Renamed it.'), answerOf('Resolved it.')),
    pushWork: inTurn(pushed, { kind: 'moved', head: 'theirs' }, pushed),
    takeIn: () => taken(['a']),
  });
  await world.change(ASKED);
  await world.change({});
  expect(world.inputs('postAnswers')).toMatchObject([{ answer: { text: 'Renamed it.' } }]);
  expect(world.count('callModel')).toBe(3);
});

test('commits that cannot be taken in are a fault, and are never pushed over', async () => {
  const takeIn = () => ({ kind: 'declined', reason: 'No.' });
  const world = await following({ pushWork: () => ({ kind: 'moved', head: 'theirs' }), takeIn });
  expect(world.status().requests).toMatchObject([
    { kind: 'fault', summary: expect.stringContaining('overwrites none') },
  ]);
  expect(world.count('writePull')).toBe(0);
});

test('a wake that gives the agent nothing to do is not announced as work that is done', async () => {
  const world = await following(
    {
      fetchHead: () => ({ kind: 'fetched', commit: 'theirs' }),
      takeIn: () => taken([]),
      pushWork: inTurn({ kind: 'pushed', head: 'ours' }, { kind: 'pushed', head: 'theirs' }),
    },
    withPull({ notify: ['webhook'] }),
  );
  await world.change({ head: 'theirs' });
  await world.change(ASKED);
  expect(world.events('ended').map(({ isRepeat }) => isRepeat)).toEqual([undefined, true, undefined]);
  expect(world.started.filter(({ input }) => input.type === 'ended')).toHaveLength(2);
});

test('a follow-up spends from the same budget', async () => {
  const world = await following({}, withPull({ budget: { steps: 1 } }));
  await world.change(ASKED);
  expect([world.status().requests[0].kind, world.count('callModel')]).toEqual(['budget', 1]);
});

test('work that comes after the merge is not pushed, and the status says so', async () => {
  const pushWork = inTurn({ kind: 'pushed', head: 'ours' }, { kind: 'over', state: 'merged' });
  const world = await following({ pushWork, commit: inTurn({ commit: 'ours' }, { commit: 'later' }) });
  await world.change(ASKED);
  expect(world.result).toMatchObject({ state: 'done', pullRequests: [{ state: 'merged' }] });
  expect(world.result.notice).toContain('The latest work is not in #7');
});

test('a stop in a follow-up ends the following, and a later message pushes nothing', async () => {
  const world = await following({}, withPull({ budget: { steps: 1 } }));
  await world.change(ASKED);
  await world.signal('stop');
  await world.restore(['budget', { steps: 10 }]);
  expect([world.status().state, world.status().following, world.count('pushWork')]).toEqual([
    'done',
    undefined,
    1,
  ]);
});

test('a stop during a look gives the agent nothing of what the look finds', async () => {
  const look = gate();
  const world = await following({ lookAtPull: () => look.opened });
  await world.signal('stop');
  look.open({ ...QUIET, ...ASKED });
  await world.settle();
  expect([world.result.state, world.count('callModel')]).toEqual(['done', 1]);
});

test('a pull request that is closed and reopened gets no answer twice, and a merged one no successor', async () => {
  const world = await following({ commit: () => ({ commit: 'ours' }) });
  await world.change(ASKED);
  await world.change({ state: 'closed' });
  await world.change({ state: 'open' });
  await world.restore(['pr', {}]);
  await world.change({ state: 'merged' });
  await world.restore(['pr', {}]);
  expect([world.count('postAnswers'), world.count('callModel')]).toEqual([1, 2]);
  expect(world.events('note').at(-1).text).toContain('its work has been merged in #7');
});

test('a pull request that never counts as mergeable costs one fetch for each commit of the base', async () => {
  const commits = ['first', 'second'];
  const world = await following({ tryBaseMerge: () => ({ kind: 'tried', commit: commits.shift() }) });
  for (const baseCommit of ['first', 'first', 'second', 'second'])
    await world.change({ mayConflict: true, baseCommit });
  expect(world.count('tryBaseMerge')).toBe(2);
});

test('a piece follows the one below it into a lower piece, and from there to the base', async () => {
  const below = [2, 1].map((number) => ({ number, branch: `piece-${number}` }));
  const start = { ...launch(), piece: { options: {}, target: TARGET, below, findings: [] } };
  const world = await following(
    {
      pushWork: inTurn({ kind: 'unstack' }, { kind: 'pushed', head: 'ours' }),
      retargetPull: ({ below }) => ({
        kind: 'retargeted',
        commit: 'new',
        base: below === 2 ? 'piece-1' : 'main',
      }),
      lookAtPull: ({ below }) => ({ ...QUIET, below: below && 'merged' }),
    },
    start,
  );
  expect(world.inputs('retargetPull').map(({ number, below }) => [number, below])).toEqual([
    [undefined, 2],
    [7, 1],
  ]);
  expect(world.inputs('takeIn').map(({ incoming }) => incoming.isBaseMerged)).toEqual([true, true]);
});

test('a piece links to the others as soon as it hears of them, and only once', async () => {
  const directive = { paused: false, stopping: false, shared: {}, grants: [] };
  const parent = { id: 'campaign', root: 'campaign', lineage: ['uuid'], tag: '.1', directive };
  const world = await following(
    {},
    { ...launch(), parent, piece: { options: {}, target: TARGET, findings: [] } },
  );
  await world.signal('directive', { ...directive, pieces: [6, 7, 8] });
  const links = () => world.inputs('writePull').map(({ otherPieces }) => otherPieces);
  expect(links()).toEqual([[], [6, 8]]);
  await world.change({});
  expect([links().length, world.count('pushWork'), world.events('ended').length]).toEqual([2, 1, 1]);
});

test('a workflow that was lost takes up its pull request, and answers no comment twice', async () => {
  const world = await following();
  await world.change(ASKED);
  await world.restore(['pr', {}]);
  await world.change({});
  expect(world.inputs('writePull').map(({ number }) => number)).toEqual([undefined, 7, 7]);
  expect([world.count('postAnswers'), world.count('callModel')]).toEqual([1, 2]);
});

describe('a campaign in pieces', () => {
  const pull = (number, state = 'open') => ({
    number,
    state,
    checks: 'pending',
    branch: `piece-${number}`,
    url: '',
  });
  const rests = (number, more) =>
    news(`one.piece-${number}`, { state: 'done', following: true, pullRequest: pull(number), ...more });

  async function inPieces() {
    const campaign = { parallel: 1, before: false, after: false, list: { hash: '', total: 0 } };
    const world = await simulate(
      'campaign',
      launch({ campaign, pr: { split: 'dir' }, budget: { steps: 5 } }),
      {
        findTarget: () => ({ kind: 'found', target: TARGET }),
        divideWork: () => ({ kind: 'divided', parts: 'parts', count: 2 }),
        briefPiece: () => ({ launch: launch() }),
      },
    );
    for (const number of [1, 2]) await world.signal('news', rests(number));
    return world;
  }

  test('runs while a piece does, asks for the budget that it lacks, and ends with the last merge', async () => {
    const world = await inPieces();
    expect(world.status()).toMatchObject({ state: 'done', pullRequests: [{ number: 1 }, { number: 2 }] });
    await world.signal('news', rests(1, { state: 'running' }));
    expect(world.reports.at(-1).record.status.state).toBe('running');
    await world.signal(
      'news',
      rests(1, { state: 'running', starved: true, shared: { usd: 5, tokens: 5, steps: 5 } }),
    );
    await world.answer('allow');
    expect(world.sent.at(-1).payload.shared).toEqual({ steps: 10 });
    for (const number of [1, 2])
      await world.signal('news', rests(number, { following: false, pullRequest: pull(number, 'merged') }));
    expect(world.result.state).toBe('done');
  });

  test('tells each of the pull requests of all, once the last is open', async () => {
    const { sent } = await inPieces();
    expect(sent.map(({ id, payload }) => [id, payload.pieces])).toEqual([
      ['one.piece-1', [1, 2]],
      ['one.piece-2', [1, 2]],
    ]);
  });

  test('can be split anew once all are closed, and after a merge only when it is synced', async () => {
    const world = await inPieces();
    const ends = (number, state) =>
      world.signal('news', rests(number, { following: false, pullRequest: pull(number, state) }));
    await world.signal('pr', { split: 5 });
    expect(world.events('note').at(-1).text).toContain('#1 is open already');
    for (const number of [1, 2]) await ends(number, 'closed');
    await world.restore(['pr', { split: 5 }]);
    expect(world.inputs('divideWork').map(({ split }) => split)).toEqual(['dir', 5]);
    for (const number of [3, 4]) await ends(number, number === 3 ? 'merged' : 'closed');
    await world.restore(['pr', { split: 5 }]);
    expect(world.events('note').at(-1).text).toContain('run `belay sync one` first');
  });

  test('says that words which come with an answer reach no agent', async () => {
    const world = await inPieces();
    await world.signal(
      'news',
      rests(1, { state: 'running', starved: true, shared: { usd: 5, tokens: 5, steps: 5 } }),
    );
    await world.answer('allow', { message: 'Go on.' });
    expect([world.inputs('advise'), world.events('note').at(-1).text]).toEqual([
      [],
      expect.stringContaining('No agent got'),
    ]);
  });

  test('stops them all, and takes up again only those that are still open', async () => {
    const world = await inPieces();
    await world.signal('news', rests(1, { following: false, pullRequest: pull(1, 'merged') }));
    await world.signal('stop');
    expect(world.sent.at(-1)).toMatchObject({ id: 'one.piece-2', payload: { stopping: true } });
    await world.signal('news', rests(2, { following: false }));
    expect(world.result.state).toBe('done');
    await world.restore(['pr', {}]);
    expect(world.started.map(({ id }) => id)).toEqual(['one.piece-1', 'one.piece-2', 'one.piece-2']);
  });
});
