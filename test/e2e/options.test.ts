// Where a session works, what it checks and how it is started, none of which depends on the provider.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { call, reply, say } from '../../src/testing/index.ts';
import { eventually, useBelay } from '../support/belay.ts';
import { git, makeRepo, writeFiles } from '../support/repo.ts';

const belay = useBelay({
  config: {
    permissions: { deny: ['read(key.pem)', 'bash(rm *)'] },
    hooks: { PreToolUse: [{ matcher: 'Glob', hooks: [{ command: `! grep -q '/locked"' || exit 2` }] }] },
  },
});

const edit = (path, old_string, new_string) => call('edit', { path, old_string, new_string });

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

test("other agents' calls run, under the rules for the call as it runs", async () => {
  const calls = reply(
    call('todo', { todos: [{ content: 'Edit', activeForm: 'Editing', status: 'completed' }] }),
    call('edit', { file_path: 'a.txt', oldString: '  one', newString: '  two' }),
    call('grep', { pattern: 'TWO', output_mode: 'content', '-i': 'true', '-n': true }),
    call('bash', { cmd: 'cat a.txt', description: 'Show it', timeout: 60_000 }),
    call('read', { file_path: 'key\u200B.pem' }),
    call('bash', { cmd: ['bash', '-lc', 'rm a.txt'] }),
    call('glob', { pattern: '*', filePath: 'locked\u200B' }),
  );
  const run = await belay.start([calls, say('Done.')], {
    files: { 'a.txt': '\tone\n', 'key.pem': 'private', 'locked/a': '' },
  });
  await run.reaches('done');
  expect(run.results().map(({ text }) => text)).toEqual([
    'The plan is saved.',
    expect.stringContaining('Edited a.txt'),
    'a.txt:1:\ttwo',
    '\ttwo',
    expect.stringMatching(/^Not allowed.*read\(key.pem\)/),
    expect.stringMatching(/^Not allowed.*bash\(rm \*\)/),
    expect.stringContaining('blocked this call'),
  ]);
});

test('a long output keeps its failure, and a sandboxed command can read the whole but not change it', async () => {
  const print = call('bash', { command: `seq 200000 | sed 's/^100000$/FAIL &/'` });
  const search = ({ results: [{ text }] }) => {
    const [file] = /"\$BELAY_OUTPUTS\/\w+"/.exec(text);
    return reply(
      call('grep', { pattern: 'FAIL', path: /output:\w+/.exec(text)[0] }),
      call('bash', { command: `ln -sf /dev/null ${file} 2>/dev/null || grep -n FAIL ${file}` }),
    );
  };
  const run = await belay.start([print, search, say('Done.')], { sandbox: 'on' });
  await run.reaches('done');
  expect(run.results().map(({ text }) => text)).toEqual([
    expect.stringContaining('\n99999\nFAIL 100000\n100001\n'),
    expect.stringMatching(/^output:\w+:100000:FAIL 100000$/),
    '100000:FAIL 100000',
  ]);
});

describe('verify', () => {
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

test('set cures a verify that cannot start, ends one that hangs, and checks finished work again', async () => {
  const run = await belay.start([call('write', { path: 'a.txt', content: 'two\n' }), say('Changed it.')], {
    files: { 'a.txt': 'one\n', '.gitignore': 'ready\n' },
    setup: 'echo first > ready',
    verify: 'no-such-program',
  });
  const set = (...flags) => belay.cli(['set', run.id, ...flags]);
  await run.reaches('failed');
  expect(await set('--parallel', '2')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('only a campaign has --parallel'),
  });

  await run.session.configure({ verify: 'sleep 600' });
  await eventually(async () => (await run.events('check-started')).at(-1).command === 'sleep 600');
  await run.session.configure({ verify: 'grep . a.txt' });
  const { proof } = await run.reaches('done');

  expect((await set('--setup', 'echo second > ready', '--verify', 'grep second ready')).status).toBe(0);
  expect(await run.reaches('done')).toMatchObject({
    result: 'Changed it.',
    proof: { commit: proof.commit, verify: 'grep second ready' },
  });
  await run.session.configure({ effort: 'low' });
  expect([(await run.session.status()).state, run.turns()]).toEqual(['done', [0, 1]]);
  expect(await run.file('ready')).toBe('second\n');
  expect(await run.session.report()).toMatch(
    /UTC, by .*: --verify from `grep \. a\.txt` to `grep second ready`/,
  );
  expect((await belay.cli(['log', run.id])).stdout).toMatch(
    /Changed at \d\d:\d\d by .*\n {2}--effort from none to `low`/,
  );
});
