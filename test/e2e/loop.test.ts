// What passes between the loop and the model. These tests run on every API.
import { chmodSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { call, fault, reply, say } from '../../src/testing/index.ts';
import { API_KEY, useBelay } from '../support/belay.ts';
import { commitFiles, filesHolding, git, makeRepo, writeFiles } from '../support/repo.ts';

const belay = useBelay({ env: { DEPLOY_TOKEN: 'deploy-secret-value', MY_SETTING: 'from-the-shell' } });

const edit = (path, old_string, new_string) => call('edit', { path, old_string, new_string });
const bash = (command) => call('bash', { command });

test("the fix lands on the branch, and the user's checkout is untouched", async () => {
  const repo = makeRepo({ 'a.txt': 'broken\n' });
  writeFiles(repo, { 'notes.txt': 'mine\n' });
  const before = [git(repo, 'rev-parse', 'HEAD'), git(repo, 'status', '--porcelain')];
  const run = await belay.start(
    [call('read', { path: 'a.txt' }), edit('a.txt', 'broken', 'fixed'), say('I fixed it.')],
    {
      repo,
      task: 'fix the file',
      verify: 'grep -q fixed a.txt',
    },
  );

  const status = await run.reaches('done');
  expect(status).toMatchObject({
    steps: 3,
    result: 'I fixed it.',
    branch: `belay/${run.id}`,
    budget: { usd: 20 },
  });
  expect(status.spent.usd).toBeGreaterThan(0);
  expect(run.landed('a.txt')).toBe('fixed');
  expect(git(repo, 'log', '--format=%B', `main..${status.branch}`)).toBe(
    `Fix the file\n\nI fixed it.\n\nBelay-Session: ${run.id}`,
  );
  expect([git(repo, 'rev-parse', 'HEAD'), git(repo, 'status', '--porcelain')]).toEqual(before);
  expect(readFileSync(join(repo, 'a.txt'), 'utf8')).toBe('broken\n');
  expect(run.requests()[0].lastUserText).toContain(
    'Before any work, `grep -q fixed a.txt` exited with status 1',
  );
});

test('a bad call comes back as an error that the model can act on', async () => {
  const run = await belay.start([
    reply(
      call('teleport'),
      call('read', { file: 'a.txt' }),
      edit('a.txt', 'absent', 'x'),
      call('read', { path: 'a\0' }),
    ),
    say('Done.'),
  ]);
  await run.reaches('done');
  expect(run.results()).toMatchObject([
    { isError: true, text: expect.stringMatching(/no tool teleport.*read, write/) },
    { isError: true, text: expect.stringMatching(/schema of read.*path/s) },
    { isError: true },
    { isError: true },
  ]);
});

test('a raw tab in a call is repaired, and other malformed JSON is shown to the model, with no retry', async () => {
  const write = (content) => fault.rawCall('write', `{"path": "Makefile", "content": "${content}"}`);
  const run = await belay.start([write('say "hi"'), write('all:\n\ttrue\n'), say('Done.')]);
  await run.reaches('done');
  expect(run.results()[0]).toEqual({
    isError: true,
    text: expect.stringMatching(/not valid JSON.*position 38/),
  });
  expect([run.landed('Makefile'), run.turns()]).toEqual([expect.stringContaining('all:\n\ttrue'), [0, 1, 2]]);
});

test('calls in one reply take effect in order, keeping modes and links', async () => {
  const repo = makeRepo({ 'run.sh': 'one\n' });
  chmodSync(join(repo, 'run.sh'), 0o755);
  symlinkSync('run.sh', join(repo, 'link'));
  commitFiles(repo, {});
  const calls = [
    edit('run.sh', 'one', 'two'),
    edit('link', 'two', 'three'),
    call('read', { path: 'run.sh' }),
    bash('cat link'),
  ];
  const run = await belay.start([reply(...calls), say('Done.')], { repo });
  await run.reaches('done');
  expect(run.results().slice(2)).toMatchObject([
    { text: expect.stringContaining('three') },
    { text: 'three' },
  ]);
  expect(git(repo, 'ls-tree', '--format=%(objectmode) %(path)', `belay/${run.id}`)).toBe(
    '120000 link\n100755 run.sh',
  );
});

test('a long output reaches the model clipped, and the rest can be read', async () => {
  const readMiddle = ({ results }) =>
    call('read', { path: /output:\w+/.exec(results[0].text)[0], offset: 20_000, limit: 1 });
  const run = await belay.start([bash('seq 40000'), readMiddle, say('Done.')]);
  await run.reaches('done');
  const [clipped, middle] = run.results();
  expect(clipped.text).toMatch(/^1\n2\n.*left out.*\n40000$/s);
  expect(clipped.text.length).toBeLessThan(31_000);
  expect(middle.text).toMatch(/20000\s+20000/);
});

test("commands get the shell's environment less its secrets, and no secret is stored", async () => {
  const files = { '.env': `A=deploy-secret-value B=${API_KEY}\n` };
  const run = await belay.start(
    [reply(bash('env; cat .env'), call('read', { path: '.env' })), say('Done.')],
    { files },
  );
  await run.reaches('done');
  const [shell, read] = run.results();
  expect(shell.text).toContain('MY_SETTING=from-the-shell');
  expect(shell.text).not.toMatch(/DEPLOY_TOKEN|ANTHROPIC_API_KEY|TEMPORAL_ADDRESS/);
  for (const { text } of [shell, read]) expect(text).toContain('A=[secret] B=[secret]');

  const holders = ['deploy-secret-value', 'scripted-key'].flatMap((text) => filesHolding(belay.home, text));
  expect(holders.filter((path) => !/(^|\/)workspaces\//.test(path))).toEqual([]);
  const history = (await belay.temporal('workflow', 'show', '-w', run.id, '-o', 'json')).stdout;
  expect(history).toContain('callModel');
  expect(history).not.toMatch(/deploy-secret-value|scripted-key/);
});

describe('verify', () => {
  test('a failure goes back to the model, and only a pass ends the session', async () => {
    const verify = 'echo scratch > report.txt; grep -q two a.txt || { echo "want two"; exit 1; }';
    const run = await belay.start([say('Done already.'), edit('a.txt', 'one', 'two'), say('Now it is.')], {
      verify,
    });
    await run.reaches('done');
    expect(run.requests()[1].lastUserText).toMatch(/not finished.*want two/s);
    expect(git(run.repo, 'ls-tree', '--name-only', `belay/${run.id}`)).toBe('a.txt');
  });

  test('failing the same way becomes a stuck request, whose advice reaches the model', async () => {
    const script = ({ lastUserText }) =>
      lastUserText.includes('touch it') ? bash('touch ok') : say('Done.');
    const run = await belay.start(script, { verify: 'test -e ok' });
    expect((await run.asks('stuck')).summary).toContain('failing the same way 3 times');
    expect(run.requests()[2].lastUserText).toContain('Step back');
    await run.session.approve({ message: 'touch it' });
    await run.reaches('done');
  });
});

test('a message continues an ended session, which adds one commit for each task', async () => {
  const run = await belay.start([
    edit('a.txt', 'one', 'two'),
    say('First.'),
    edit('a.txt', 'two', 'three'),
    say('Second.'),
  ]);
  const first = await run.reaches('done');
  await run.session.remove();
  await run.session.send('Now make it three');
  const second = await run.reaches('done');
  expect(second).toMatchObject({ steps: 4, result: 'Second.' });
  expect(second.spent.tokens).toBeGreaterThan(first.spent.tokens);
  expect(git(run.repo, 'log', '--format=%s', `main..belay/${run.id}`)).toBe('Now make it three\nDo the task');
});
