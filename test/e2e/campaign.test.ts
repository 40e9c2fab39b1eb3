import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { call, fault, reply, say } from '../../src/testing/index.ts';
import { eventually, gate, useBelay } from '../support/belay.ts';
import { commitFiles, git, makeFolder, makeRepo, writeFiles } from '../support/repo.ts';

// Campaigns continue as new often here, so every test also shows that nothing is lost when they do.
const belay = useBelay({ env: { BELAY_HISTORY_LIMIT: '120' } });

const write = (path, content) => call('write', { path, content });
const unitOf = ({ text }) => /^Convert (.*)$/m.exec(text)?.[1];
const filesNamed = (...names) => Object.fromEntries(names.map((name) => [name, 'old\n']));

/** Answers a task, or a return to it, with `act`, and then says that it has finished. */
const agent =
  (act = (unit) => write(unit, 'new\n')) =>
  (request) =>
    request.results.length > 0 ? say('Converted.') : act(unitOf(request), request);

const campaign = (script, options) =>
  belay.start(script, { kind: 'campaign', task: 'Convert {unit}', each: '*.txt', ...options });
const subjects = ({ repo, id }) => git(repo, 'log', '--format=%s', `main..belay/${id}`).split('\n');

test('units with odd names land a commit each, between --before and --after, in reused slots', async () => {
  const names = ['-rf.txt', "it's $(touch pwned).txt", 'ünï "code".txt'];
  const act = (unit, { text }) => (unit ? write(unit, 'new\n') : write(/^Add (\w+)$/m.exec(text)[1], 'x'));
  const run = await campaign(agent(act), {
    files: { ...filesNamed(...names), 'other.md': 'old\n' },
    parallel: 2,
    verify: 'test $BELAY_SLOT = 0',
    verifyUnit: `grep -q new {unit} && grep -q new "{unit}" && grep -q new '{unit}' && test -e first -a $BELAY_SLOT -le 2`,
    before: 'Add first',
    after: 'Add last',
  });
  const status = await run.reaches('done');
  expect(status.units).toEqual({ total: 3, landed: 3, unchanged: 0, running: 0, parked: 0, skipped: 0 });
  const [last, ...rest] = subjects(run);
  expect([last, rest.pop(), rest.sort()]).toEqual([
    'Add last',
    'Add first',
    names.map((name) => `Convert ${name}`),
  ]);
  expect(git(run.repo, 'diff', '--name-only', '--diff-filter=A', 'main', status.branch)).toBe('first\nlast');

  const firsts = run.requests({ all: true }).filter((request) => request.turns === 0 && unitOf(request));
  expect(new Set(firsts.map(({ system }) => system)).size).toBe(1);
  expect(new Set(firsts.map(({ text }) => /workspace is (\S+),/.exec(text)[1])).size).toBe(2);
  expect(status.spent.tokens).toBeGreaterThan(0);
});

test('a conflict goes back to the same agent, with its context, and the report says who strayed', async () => {
  const act = (unit, { lastUserText }) =>
    lastUserText.includes('conflict markers in index')
      ? write('index', 'both\n')
      : reply(write(unit, 'new\n'), write('index', `${unit}\n`));
  const run = await campaign(agent(act), {
    files: filesNamed('a.txt', 'b.txt', 'index'),
    verify: '! grep -q "<<<" index',
  });
  await run.reaches('done');
  expect([run.landed('index'), run.landed('a.txt'), run.landed('b.txt'), subjects(run).length]).toEqual([
    'both',
    'new',
    'new',
    2,
  ]);
  expect(
    run.requests({ all: true }).find(({ lastUserText }) => lastUserText.includes('conflicts')),
  ).toMatchObject({ turns: 2, lastUserText: expect.stringMatching(/that of [ab]\.txt/) });
  expect(await run.session.report()).toMatch(/beyond their own\n\n- `a.txt`: `index`/);
});

test('two units that pass alone but fail together are told apart, and the tip is never red', async () => {
  const verify = 'test $(cat *.txt | grep -c claim) -le 1 || { echo two claims; exit 1; }';
  const act = (unit, { lastUserText }) =>
    write(unit, /cannot land.*two claims\n/s.test(lastUserText) ? 'yield\n' : 'claim\n');
  const run = await campaign(agent(act), { files: filesNamed('a.txt', 'b.txt'), verify });
  await run.reaches('done');
  expect([run.landed('a.txt'), run.landed('b.txt')].sort()).toEqual(['claim', 'yield']);
  expect(subjects(run)).toHaveLength(2);
});

test('a unit that never passes is parked while the rest land, then retried with advice or skipped', async () => {
  const act = (unit, { text }) => {
    const isFine = unit === 'good.txt' || (unit === 'hard.txt' && text.includes('use the new API'));
    return write(unit, isFine ? 'new\n' : 'broken\n');
  };
  const run = await campaign(agent(act), {
    files: filesNamed('good.txt', 'hard.txt', 'never.txt'),
    verify: '! grep broken *.txt',
    verifyRetries: 0,
  });
  expect((await run.asks('stuck')).summary).toMatch(/^2 units did not land/);
  expect((await run.session.status()).units).toMatchObject({ landed: 1, parked: 2 });
  await run.session.approve({ message: 'use the new API' });
  expect((await run.asks('stuck')).summary).toBe('1 unit did not land: never.txt');
  await run.session.deny();
  expect((await run.reaches('done')).units).toMatchObject({ landed: 2, parked: 0, skipped: 1 });
  expect(run.landed('never.txt')).toBe('old');
  expect(await run.session.report()).toMatch(
    /did not land\n\n- `never.txt` \(skipped\).*`! grep broken \*.txt` passed \(before/s,
  );
});

test('a verify that is red before any work is reported before spending', async () => {
  const run = await campaign([], { verify: 'false' });
  expect((await run.reaches('failed')).result).toMatch(/No money was spent.*--final-verify/s);
});

test("the canary's review projects the cost, and the reviewer's message reaches later units", async () => {
  const script = (request) => ({
    ...agent()(request),
    usage: { input: 0, cacheRead: 0, cacheWrite: 0, cacheWrite1h: 0, output: 10_000 },
  });
  const run = await campaign(script, {
    files: filesNamed('a.txt', 'b.txt', 'c.txt'),
    canary: 1,
    budget: { usd: 1 },
  });
  const request = await run.asks('review');
  expect(request).toMatchObject({
    summary: expect.stringContaining('about $1.20'),
    detail: expect.stringContaining('+new'),
  });
  await run.session.approve({ message: 'Keep the headers' });
  expect(await run.reaches('done')).toMatchObject({
    budget: { usd: expect.closeTo(1.5, 1) },
    units: { landed: 3 },
  });
  const told = run
    .requests({ all: true })
    .filter(({ turns, text }) => turns === 0 && text.includes('Keep the headers'));
  expect(told.map(unitOf).sort()).toEqual(['b.txt', 'c.txt']);
});

test('units share one budget, which only the campaign asks about', async () => {
  const run = await campaign(agent(), { files: filesNamed('a.txt', 'b.txt'), budget: { tokens: 100 } });
  expect(await run.asks('budget')).toMatchObject({ session: run.id });
  expect(run.requests({ all: true }).length).toBeLessThanOrEqual(2);
  await run.session.setBudget({ tokens: 1_000_000 });
  expect((await run.reaches('done')).units.landed).toBe(2);
});

test('no single unit can drain the budget', async () => {
  const greedy = ({ turns }) => ({
    ...call('read', { path: 'a.txt', limit: turns + 1 }),
    usage: { output: 30_000 },
  });
  const run = await campaign((request) => (unitOf(request) === 'a.txt' ? greedy : agent())(request), {
    files: filesNamed('a.txt', 'b.txt'),
    maxUsdPerUnit: 1,
  });
  expect((await run.asks('stuck')).detail).toMatch(/a\.txt.*its own budget/);
  expect((await run.session.status()).units.landed).toBe(1);
});

test('a unit that waits for a person frees its slot, and comes back with its files', async () => {
  const act = (unit) =>
    reply(write(unit, 'new\n'), ...(unit === 'a.txt' ? [call('ask', { question: 'Sure?' })] : []));
  const run = await campaign(agent(act), { files: filesNamed('a.txt', 'b.txt'), parallel: 1 });
  await eventually(async () => (await run.session.units())[1]?.state === 'landed');
  expect(await run.session.units()).toMatchObject([{ name: 'a.txt', state: 'waiting' }, { state: 'landed' }]);
  const { id } = await run.asks('question');
  await belay.signalWorkflow(run.id, 'approval', { id, decision: 'allow' });
  await run.reaches('done');
  expect([run.landed('a.txt'), subjects(run)]).toEqual(['new', ['Convert a.txt', 'Convert b.txt']]);
});

test('a request expires even while its unit has no slot, and a message that no unit hears becomes a task', async () => {
  const act = (unit, { text }) => (text.includes('You work alone') ? say('Heard.') : write(unit, 'new\n'));
  const run = await campaign(agent(act), {
    files: filesNamed('a.txt', 'b.txt'),
    parallel: 1,
    mode: 'ask',
    approvalTimeout: '2s',
    review: true,
  });
  await eventually(async () => (await run.session.status()).requests[0]?.kind === 'review');
  await run.session.send('One more thing');
  await run.session.approve();
  await run.asks('review');
  expect(run.requests({ all: true }).at(-1).text).toContain('One more thing');
  expect(await run.session.report()).toMatch(/changed nothing\n\n- `a.txt`\n- `b.txt`/);
  expect(run.requests({ all: true }).flatMap(({ results }) => results)).toMatchObject(
    Array(2).fill({ text: expect.stringContaining('in time') }),
  );
});

test('a planner proposes units for a person to approve, and they share notes but no process', async () => {
  const propose = (units, conventions) => call('propose_units', { units, conventions });
  const units = [
    { name: 'b.txt', after: ['a.txt'] },
    { name: 'a.txt', files: ['a.txt'] },
  ];
  const planner = [
    propose([{ name: 'b.txt', after: ['b.txt'] }]),
    propose(units, 'Use tabs.'),
    say('Proposed.'),
    propose(units, 'Use spaces.'),
    say('The second file needs the first.'),
  ];
  const held = gate();
  const pids = makeFolder();
  const leave = (name) => `sleep 999 & echo $! >> ${pids}/${name}-$BELAY_SLOT`;
  const probe = `for name in server stray; do ps -o stat= -p $(head -1 ${pids}/$name-1) | grep -q '^[^Z]' && echo $name runs; done; true`;
  const steps = {
    'a.txt': [
      fault.hang(
        reply(
          call('remember', { fact: 'The helper is pad().' }),
          call('bash', { command: `${leave('stray')}; ${probe}` }),
        ),
        held.opened,
      ),
      write('a.txt', 'new, but bad\n'),
      say('Converted.'),
      write('a.txt', 'new\n'),
    ],
    'b.txt': [reply(call('bash', { command: probe }), write('b.txt', 'new\n'), write('c.md', 'new\n'))],
  };
  const script = (request) =>
    (request.tools.includes('propose_units') ? planner : steps[unitOf(request)])[request.turns] ??
    say('Converted.');
  const run = await campaign(script, {
    files: filesNamed('a.txt', 'b.txt'),
    each: undefined,
    parallel: 1,
    setup: leave('server'),
    verify: '! grep -q bad a.txt',
    verifyUnit: 'grep -q new a.txt',
  });
  const requestsOf = (unit) => run.requests({ all: true }).filter((request) => unitOf(request) === unit);
  await run.asks('plan');
  expect(requestsOf('{unit}')[0].text).toContain('only if `! grep -q bad a.txt` passes');
  await run.session.deny({ message: 'No tabs' });
  await eventually(() => requestsOf('{unit}').length === planner.length);
  expect((await run.asks('plan')).detail).toBe(
    "1. a.txt\n   Files: a.txt\n2. b.txt (after 1)\n\nConventions, which every unit gets:\nUse spaces.\n\nThe planner's analysis:\nThe second file needs the first.",
  );
  await run.session.approve();
  await eventually(() => requestsOf('a.txt').length === 1);
  await run.session.send('Keep it short');
  await eventually(async () => (await run.session.notes()).messages.length === 2);
  held.open();
  await run.reaches('done');
  expect(subjects(run)).toEqual(['Convert b.txt', 'Convert a.txt']);

  const [a, b] = [requestsOf('a.txt'), requestsOf('b.txt')];
  const heard = ({ text }) =>
    text.match(/Use (tabs|spaces)|No tabs|Keep it short|: The helper is pad|\+new/g);
  expect([a[0], a[1], a.at(-1), b.at(-1)].map(heard)).toEqual([
    ['Use spaces', 'No tabs'],
    ['Use spaces', 'No tabs', 'Keep it short'],
    ['Use spaces', 'No tabs', 'Keep it short'],
    ['Use spaces', ': The helper is pad', '+new', 'No tabs', 'Keep it short'],
  ]);
  expect([b[0].system, b[0].tools]).toEqual([a[0].system, a[0].tools]);
  expect([a[1], b[1]].map(({ results }) => JSON.stringify(results).match(/(server|stray) runs/g))).toEqual([
    ['server runs', 'stray runs'],
    ['server runs'],
  ]);
  expect((await run.session.units()).find(({ name }) => name === 'b.txt').strayed).toEqual(['c.md']);
  expect((await belay.cli(['notes', run.id])).stdout).toMatch(
    /Use spaces\.[^]+> Keep it short[^]+1\. a\.txt: The helper is pad\(\)\.[^]+-old\n {2}\+new/,
  );
});

test('a new model reaches a unit that never stops calling tools, and no reply is bought twice', async () => {
  const script = ({ model, turns }) =>
    model === 'claude-haiku-5-5' ? say('Converted.') : write('a.txt', `turn ${turns}\n`);
  const run = await campaign(script, { files: filesNamed('a.txt') });
  await eventually(() => run.requests({ all: true }).length > 1);
  await run.session.configure({ model: 'claude-haiku-5-5' });
  await run.reaches('done');
  const [last, ...earlier] = run.requests({ all: true }).reverse();
  expect([last.model, run.landed('a.txt')]).toEqual(['claude-haiku-5-5', `turn ${earlier.length - 1}`]);
});

test('kill -9 during a landing lands each unit exactly once', async () => {
  const marks = makeFolder();
  const verify = `grep -q new *.txt || exit 0; touch ${marks}/begun; until test -e ${marks}/go; do sleep 0.05; done`;
  const run = await campaign(agent(), { files: filesNamed('a.txt', 'b.txt'), verify });
  await eventually(() => existsSync(join(marks, 'begun')));
  await belay.killWorker();
  writeFiles(marks, { go: '' });
  belay.startWorker();
  await run.reaches('done');
  expect(subjects(run).sort()).toEqual(['Convert a.txt', 'Convert b.txt']);
});

test('kill -9 during a script lets it run on, and a listing that crashes is not read as nothing left', async () => {
  const marks = makeFolder();
  const run = await campaign(agent(), {
    files: filesNamed('a.txt'),
    each: undefined,
    eachFrom: 'echo a warning >&2; grep -l old *.txt || { echo it broke >&2; exit 1; }',
    sweep: true,
    script: `echo new > {unit}; echo ran >> ${marks}/begun; until test -e ${marks}/go; do sleep 0.05; done`,
  });
  await eventually(() => existsSync(join(marks, 'begun')));
  await belay.killWorker();
  belay.startWorker();
  writeFiles(marks, { go: '' });
  const { result } = await run.reaches('done');
  expect([run.landed('a.txt'), run.requests({ all: true })]).toEqual(['new', []]);
  expect(result).toMatch(/What is left is not known, because .* exited with status 1 \(it broke\)/);
});

test('a stopped campaign goes on where it was, and a sync converts what the base has gained', async () => {
  const held = gate();
  let isHeld = true;
  const script = (request) => {
    if (request.lastUserText.includes('conflict markers') && request.results.length === 0)
      return write('a.txt', 'new, and theirs\n');
    if (request.turns === 1 && isHeld) return fault.hang(say('Converted.'), held.opened);
    return request.turns === 0 ? write(unitOf(request), 'new\n') : say('Converted.');
  };
  const run = await campaign(script, { files: filesNamed('a.txt'), verify: 'true' });
  await eventually(() => run.requests({ all: true }).length === 2);
  expect((await run.session.stop()).state).toBe('stopped');
  isHeld = false;
  await run.session.send('Go on');
  await run.reaches('done');
  expect(run.requests({ all: true }).filter(({ turns }) => turns === 0)).toHaveLength(1);

  const base = commitFiles(run.repo, { 'a.txt': 'theirs\n', 'b.txt': 'old\n' });
  await run.session.sync();
  expect(await run.reaches('done')).toMatchObject({ base, units: { total: 2, landed: 2 } });
  expect([run.landed('a.txt'), run.landed('b.txt')]).toEqual(['new, and theirs', 'new']);
  expect(git(run.repo, 'merge-base', 'main', `belay/${run.id}`)).toBe(base);
});

test('a file that the base deleted stays deleted after a sync, and the agent is told what was in it', async () => {
  const run = await campaign(
    (request) => (unitOf(request) && request.turns === 0 ? write(unitOf(request), 'new\n') : say('Done.')),
    {
      files: filesNamed('a.txt', 'b.txt'),
    },
  );
  const sync = async () => (await belay.cli(['sync', run.id])).stdout;
  await run.reaches('done');
  expect(await sync()).toContain('nothing new');
  await run.reaches('done');
  commitFiles(run.repo, { 'b.txt': null });
  expect(await sync()).toMatch(/^Sync(ing|ed)/);
  const { branch } = await run.reaches('done');
  expect(git(run.repo, 'ls-tree', '--name-only', branch)).toBe('a.txt');
  expect(run.requests({ all: true }).at(-1).text).toMatch(
    /b\.txt: you changed it, and the other side deleted it.*\+new/s,
  );
});

test('--final-verify gets a fix, and --review is one request, at the end', async () => {
  const act = (unit, { text }) =>
    write(text.includes('pass, now that') ? 'final' : (unit ?? 'polished'), 'new\n');
  const run = await campaign(
    agent((unit, request) => act(/You work alone/.test(request.text) ? undefined : unit, request)),
    {
      finalVerify: 'test -e final',
      review: true,
      judge: 'One style',
    },
  );
  expect((await run.asks('review')).summary).toContain('2 files changed');
  expect(run.requests({ all: true }).at(-1).text).toMatch(/One style.*\+new.*parts are consistent/s);
  await run.session.deny({ message: 'Polish it' });
  expect((await run.asks('review')).summary).toContain('3 files changed');
  await run.session.approve();
  await run.reaches('done');
});

test('--dry-run lists the units and needs no key', async () => {
  const repo = makeRepo(filesNamed('src/a.js', 'src/deep/b.js', 'src/c.test.js', 'd.js'));
  const dryRun = (...args) =>
    belay.cli(['campaign', 'x', '--dry-run', ...args], {
      cwd: join(repo, 'src'),
      env: { ANTHROPIC_API_KEY: '' },
    });
  const [globbed, listed, none] = await Promise.all([
    dryRun('--each', '**/*.js', '--each', '!**/*.test.js'),
    dryRun('--each-from', String.raw`printf 'one\r\n\r\ntwo\none\n'`, '--json'),
    dryRun('--each', '*.py'),
  ]);
  expect([globbed.stdout, JSON.parse(listed.stdout)]).toEqual(['a.js\ndeep/b.js\n', ['one', 'two']]);
  expect(none).toMatchObject({ status: 2, stderr: expect.stringContaining('matches *.py') });
});

test('a migration: the script first, a stronger model for what is hard, a corrected check, a retry and a sweep', async () => {
  // The script leaves the second line of twice.txt, does nothing to odd.txt, and breaks hard.txt and never.txt.
  const files = {
    ...filesNamed("it's easy.txt", 'pair1.txt', 'pair2.txt'),
    ...{
      'twice.txt': 'old\nold\n',
      'odd.txt': 'an old one\n',
      'hard.txt': 'old hard\n',
      'never.txt': 'old never\n',
    },
  };
  const act = (unit, { model, text }) => {
    const isStuck =
      (unit === 'hard.txt' && model !== 'claude-opus-5-6') ||
      (unit === 'never.txt' && !text.includes('Delete the word'));
    return isStuck ? say('Cannot be done: it is too hard.') : write(unit, 'new\n');
  };
  const run = await campaign(agent(act), {
    files,
    each: undefined,
    eachFrom: 'grep -l old *.txt',
    sweep: true,
    script: "sed -i '1s/^old/new/' {unit}",
    verifyUnit: '! grep -E "hard|never" {unit}',
    verify: 'false',
    model: 'claude-haiku-5-5',
    escalate: 'claude-opus-5-6',
    sandbox: 'on',
  });
  await run.reaches('failed');
  expect((await belay.cli(['set', run.id, '--verify', 'cmp pair1.txt pair2.txt'])).status).toBe(0);
  expect((await run.asks('stuck')).summary).toBe('1 unit did not land: never.txt');
  const { session } = (await run.session.units()).find(({ state }) => state === 'parked');
  expect((await (await belay.client.session(session)).status()).unit).toMatchObject({
    name: 'never.txt',
    state: 'parked',
  });
  expect((await belay.cli(['units', run.id, '--state', 'parked'])).stdout).toMatch(/never\.txt.*too hard/);

  await belay.cli(['retry', run.id, './never.txt', '--message', 'Delete the word']);
  const { result, units } = await run.reaches('done');
  expect([result, units.landed]).toEqual([expect.stringMatching(/lists nothing more\.$/), 7]);
  expect(Object.keys(files).map(run.landed)).toEqual(Array(7).fill('new'));
  const firsts = run.requests({ all: true }).filter(({ turns }) => turns === 0);
  expect([...new Set(firsts.map(unitOf))].sort()).toEqual(['hard.txt', 'never.txt', 'odd.txt', 'twice.txt']);
  expect(firsts.find((request) => unitOf(request) === 'hard.txt').text).toMatch(
    /has run the script.*check exited with status 1.*new hard/s,
  );
  expect((await run.events('check-ended')).flatMap(({ units = [] }) => units)).toContain('pair1.txt');
  const report = await run.session.report();
  expect(/## What was checked\n\n(.*?)\n\n/s.exec(report)[1]).toBe(
    '- `cmp pair1.txt pair2.txt` passed (before the work it passed)',
  );
  expect(report).not.toContain('## Notes');
  await run.session.merge();
  expect((await run.session.changes()).baseMoved).toBe(0);
});
