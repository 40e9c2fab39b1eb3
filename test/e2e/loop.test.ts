import { chmodSync, readFileSync, readdirSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { call, fault, reply, say } from '../../src/testing/index.ts';
import { API_KEY, eventually, useBelay } from '../support/belay.ts';
import { commitFiles, git, makeRepo, writeFiles } from '../support/repo.ts';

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

test("a write into the user's checkout is refused, naming the workspace", async () => {
  const repo = makeRepo({ 'a.txt': 'one\n' });
  const run = await belay.start(
    [call('write', { path: join(repo, 'a.txt'), content: 'two' }), say('Done.')],
    { repo },
  );
  const { workspace } = await run.reaches('done');
  expect(run.results()).toEqual([{ isError: true, text: expect.stringContaining(join(workspace, 'a.txt')) }]);
  expect(readFileSync(join(repo, 'a.txt'), 'utf8')).toBe('one\n');
});

test('a long output reaches the model as head and tail, and the rest can be read', async () => {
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

  const stored = readdirSync(belay.home, { recursive: true })
    .map((name) => join(belay.home, name))
    .filter((path) => !path.includes('/workspaces/') && statSync(path, { throwIfNoEntry: false })?.isFile());
  const history = (await belay.temporal('workflow', 'show', '-w', run.id, '-o', 'json')).stdout;
  expect(history).toContain('callModel');
  expect([history, ...stored.map((path) => readFileSync(path, 'utf8'))].join()).not.toMatch(
    /deploy-secret-value|scripted-key/,
  );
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

  test.each(['no-such-program --version', 'echo "unclosed'])(
    '`%s` is reported before money is spent',
    async (verify) => {
      const run = await belay.start([], { verify });
      expect((await run.reaches('failed')).result).toContain('could not start');
      expect(run.requests()).toEqual([]);
    },
  );

  test('a flaky check is run again when retries are allowed', async () => {
    const verify = 'echo x >> ../runs; test $(wc -l < ../runs) -eq 3';
    const run = await belay.start([say('Done.')], { verify, verifyRetries: 1 });
    await run.reaches('done');
    expect((await run.events('note')).map(({ text }) => text)).toContainEqual(
      expect.stringContaining('flaky'),
    );
  });
});

describe('setup', () => {
  test('runs first, again when a lock file changes, and leaves nothing on the branch', async () => {
    const run = await belay.start(
      [call('write', { path: 'package-lock.json', content: '{}' }), say('Done.')],
      {
        setup: 'mkdir -p deps && echo x >> deps/runs',
        verify: 'test -e deps/runs',
      },
    );
    await run.reaches('done');
    // In the workspace, in the clean copy, and there again for the new lock file.
    expect((await run.events('check-ended')).map(({ check }) => check).join(' ')).toBe(
      'setup setup verify setup verify',
    );
    expect(git(run.repo, 'ls-tree', '--name-only', `belay/${run.id}`)).toBe('a.txt\npackage-lock.json');
  });

  test('a failure ends the session with its output, before money is spent', async () => {
    const run = await belay.start([], { setup: 'echo no network; exit 3' });
    expect((await run.reaches('failed')).result).toMatch(/status 3.*no network/s);
  });
});

test('--dirty takes uncommitted changes along', async () => {
  const repo = makeRepo({ 'a.txt': 'one\n' });
  writeFiles(repo, { 'a.txt': 'uncommitted\n' });
  const run = await belay.start([edit('a.txt', 'uncommitted', 'two'), say('Done.')], { repo, dirty: true });
  await run.reaches('done');
  expect(run.landed('a.txt')).toBe('two');
  expect(readFileSync(join(repo, 'a.txt'), 'utf8')).toBe('uncommitted\n');
});

test("--in-place edits the user's files, and leaves their index and HEAD alone", async () => {
  const repo = makeRepo({ 'a.txt': 'one\n' });
  const head = git(repo, 'rev-parse', 'HEAD');
  const calls = reply(
    edit('a.txt', 'one', 'two'),
    call('write', { path: '.git/hooks/pre-commit', content: 'x' }),
  );
  const run = await belay.start([calls, say('Done.')], { repo, inPlace: true });
  await run.reaches('done');
  expect(run.results().map(({ isError }) => isError)).toEqual([false, true]);
  expect([git(repo, 'status', '--porcelain'), git(repo, 'rev-parse', 'HEAD')]).toEqual([' M a.txt', head]);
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

describe('started by Temporal', () => {
  async function startWith(input, steps) {
    const id = `raw-${Math.random().toString(36).slice(2, 8)}-2026-01-01T00:00:00Z`;
    belay.script(id, steps);
    await belay.startWorkflow(id, input);
    await eventually(() => belay.client.session(id).catch(() => undefined));
    return belay.follow(id, input.repo);
  }

  test('a task and a repository are a complete input', async () => {
    const repo = makeRepo({ 'a.txt': 'one\n' });
    const run = await startWith({ task: 'Make it two', repo }, [edit('a.txt', 'one', 'two'), say('Done.')]);
    const { branch } = await run.reaches('done');
    expect(git(repo, 'show', `${branch}:a.txt`)).toBe('two');

    // Temporal lets the id be used again. That is refused, and the first session stays whole.
    const again = ['--type', 'session', '-t', belay.env.BELAY_TASK_QUEUE, '-w', run.id];
    const { stdout } = await belay.temporal(
      'workflow',
      'execute',
      ...again,
      '-i',
      JSON.stringify({ task: 'Other', repo }),
    );
    expect(stdout).toContain('already exists');
    expect(await run.session.status()).toMatchObject({ state: 'done', task: 'Make it two' });
  });

  test('any other input fails, saying what is wrong', async () => {
    const run = await startWith({ tsak: 'x', repo: '/' }, []);
    expect((await run.reaches('failed')).result).toMatch(/should look like.*tsak/s);
  });
});
