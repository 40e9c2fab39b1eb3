import { join } from 'node:path';
import { engineStatus } from '../../src/engine/index.ts';
import { useBelay } from '../support/belay.ts';
import { makeFolder, makeRepo, writeFiles } from '../support/repo.ts';

const belay = useBelay({ engine: true, provider: 'anthropic' });
const repo = makeRepo({ 'a.txt': 'a\n' });
const elsewhere = makeFolder();
writeFiles(elsewhere, { 'wide.md': Buffer.from('\uFEFFFix it', 'utf16le'), 'blank.md': '\uFEFF\r\n' });

const NO_KEY = { ANTHROPIC_API_KEY: '', ANTHROPIC_BASE_URL: '' };

test.each(
  [
    ['an unknown id', ['status', 'nope'], 1, 'There is no session "nope". `belay ls` lists them.'],
    ['an unknown command', ['statsu'], 2, 'Did you mean status?'],
    ['a limit that is no number', ['run', 'x', '--max-usd', '5$'], 2, 'Expected a number'],
    [
      'a duration with no unit',
      ['run', 'x', '--verify-timeout', '5'],
      2,
      '--verify-timeout: expected a duration',
    ],
    ['a task that starts with a dash', ['run', '- fix this'], 2, 'belay run -- TASK'],
    ['a message that starts with a dash', ['send', 'x', '--dry-run is broken'], 2, 'belay send ID -- TEXT'],
    ['a fact that starts with a dash', ['memory', 'add', '-O2 is slow'], 2, 'belay memory add -- FACT'],
    ['a worker with no cluster', ['worker'], 2, 'set TEMPORAL_ADDRESS'],
    ['a budget with no limit', ['budget', 'x'], 2, 'Name a limit'],
    ['a set with no setting', ['set', 'x'], 2, 'Name a setting'],
    ['a setting with --continue', ['-c', '--no-in-place'], 2, '--no-in-place is for a new session'],
    ['a blank task file', ['run', '--file', join(elsewhere, 'blank.md')], 2, 'The task is empty'],
    ['a task file that is not UTF-8', ['run', '--file', join(elsewhere, 'wide.md')], 2, 'utf-8'],
    ['a folder that is no repository', ['run', 'x', '--repo', elsewhere], 2, 'repository'],
    ['no key', ['run', 'x'], 2, 'ANTHROPIC_API_KEY', NO_KEY],
  ].map(([name, args, status, message, env]) => ({ name, args, status, message, env })),
)('$name gets a short message and starts nothing', async ({ args, status, message, env }) => {
  const result = await belay.cli(args, { cwd: repo, env });
  expect(result).toEqual({ status, stdout: '', stderr: expect.stringContaining(message) });
  expect(result.stderr.trim().split('\n').length).toBeLessThan(4);
  expect(await engineStatus(belay.env)).toEqual({ state: 'down' });
});

test('text may start with a dash after two dashes, and an option that is given twice is named', async () => {
  const args = ['memory', 'add', '--repo', elsewhere, '--repo', repo, '--', '-O2 is slow'];
  expect(await belay.cli(args)).toMatchObject({
    status: 0,
    stderr: '! --repo takes one value, so only the last one given is used.\n',
  });
  expect((await belay.cli(['memory'], { cwd: repo })).stdout).toContain('-O2 is slow');
  const { stderr } = await belay.cli(['run', ...'--protect a --protect b --model a --model b'.split(' ')]);
  expect(stderr.match(/--\w+(?= takes one)/g)).toEqual(['--model']);
});

test('doctor names the stage that fails and its fix, and starts nothing', async () => {
  const { status, stdout } = await belay.cli(['doctor', '--json'], { cwd: repo, env: NO_KEY });
  const failures = JSON.parse(stdout).findings.filter(({ result }) => result === 'failed');
  expect(failures).toMatchObject([
    { stage: 'credentials', mend: expect.stringContaining('ANTHROPIC_API_KEY') },
  ]);
  expect(status).toBe(1);
  expect(await engineStatus(belay.env)).toEqual({ state: 'down' });
});

test('doctor prints the prompt without a key', async () => {
  writeFiles(repo, { 'AGENTS.md': 'Indent with three spaces.\n' });
  const { stdout } = await belay.cli(['doctor', '--prompt'], { cwd: repo, env: NO_KEY });
  expect(stdout).toContain('Indent with three spaces.');
});

test('trust shows what it trusts, and lapses when that changes', async () => {
  const cwd = makeRepo({ '.belay/config.json': '{"passEnv": ["NPM_TOKEN"]}' });
  expect((await belay.cli(['trust'], { cwd })).stdout).toContain(
    'are trusted, until they change:\n  passEnv',
  );
  writeFiles(cwd, { '.belay/config.json': '{"passEnv": ["OTHER_TOKEN"]}' });
  expect(JSON.parse((await belay.cli(['trust', '--show', '--json'], { cwd })).stdout).state).toBe('changed');
});

test('a reader that leaves early gets no error', async () => {
  const run = belay.launch(['ls', '--json']);
  run.child.stdout.destroy();
  expect(await run.ended).toMatchObject({ status: 0, stderr: '' });
});
