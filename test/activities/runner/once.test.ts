import { execFileSync, spawn } from 'node:child_process';
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { createConnection } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { dirname } from 'node:path';
import { encode } from '../../../activities/runner/wire.ts';
import { isAlive } from '../../../activities/system/process.ts';
import { writeFiles } from '../../support/repo.ts';
import { eventually } from '../../support/wait.ts';
import { awaitFile, makeRunner } from './fixture.ts';

test('a key is run once, however many ask, at once or after the runner has gone', async () => {
  const { runner, job, read, killRunner } = makeRunner();
  const ask = () => runner.run('key', job('echo ran >> log; echo $RANDOM'));
  const results = await Promise.all([ask(), ask(), ask()]);
  await killRunner();
  expect([...results, await ask()]).toEqual(Array(4).fill(results[0]));
  expect(read('log')).toBe('ran\n');
});

test('of runners that start together, one stays', async () => {
  const { run, paths, killRunner, owner } = makeRunner();
  await run('true');
  await killRunner();
  const args = ['dist/runner.js', JSON.stringify({ paths, idleMs: 60_000 })];
  const rivals = [1, 2, 3, 4].map(() => spawn(process.execPath, args, { stdio: 'ignore' }));
  const alive = () => rivals.filter(({ exitCode }) => exitCode === null).map(({ pid }) => pid);
  await eventually(() => alive().length === 1);
  expect([(await owner()).pid]).toEqual(alive());
  expect((await run('echo $PPID')).output).toBe(`${alive()[0]}\n`);
});

test('a command goes on when its client dies, and the next client gets all its output', async () => {
  const { runner, run, job, paths, root, has } = makeRunner();
  await run('true');
  const command = job(`echo before; touch started; ${awaitFile('go')}; echo after`);
  const client = createConnection(paths.socket);
  client.write(encode({ type: 'run', key: 'key', job: command, secrets: [], stop: false }));
  await eventually(() => has('started'));
  client.destroy();
  writeFiles(root, { go: '' });
  expect(await runner.run('key', command)).toMatchObject({ code: 0, output: 'before\nafter\n' });
});

test('a key that was stopped before it began can never start, even while it waits its turn', async () => {
  const { runner, run, job, has, root } = makeRunner();
  const ahead = run(`touch started; ${awaitFile('go')}`);
  await eventually(() => has('started'));
  const command = job('touch ran');
  expect(await runner.run('key', command, { signal: AbortSignal.abort() })).toMatchObject({
    status: 'stopped',
  });
  writeFiles(root, { go: '' });
  await ahead;
  await runner.shutdown();
  expect(await runner.run('key', command)).toMatchObject({ status: 'stopped' });
  expect(has('ran')).toBe(false);
});

test('commands run one at a time', async () => {
  const { run, read } = makeRunner();
  await Promise.all([1, 2, 3].map(() => run('printf "(" >> log; sleep 0.05; printf ")" >> log')));
  expect(read('log')).toBe('()()()');
});

test('time spent frozen does not count toward a timeout', async () => {
  const { run, has, root, owner } = makeRunner();
  const result = run(`touch started; ${awaitFile('go')}; sleep 0.2`, { timeoutMs: 3000 });
  await eventually(() => has('started'));
  const { pid } = await owner();
  process.kill(pid, 'SIGSTOP');
  await sleep(3100);
  writeFiles(root, { go: '' });
  process.kill(pid, 'SIGCONT');
  expect(await result).toMatchObject({ status: 'exited', code: 0 });
});

test('a frozen runner is replaced, and its command is lost with it', async () => {
  const { run, has, owner, jobProcesses } = makeRunner();
  const result = run(`touch started; ${awaitFile('go')}`);
  await eventually(() => has('started'));
  const frozen = await owner();
  process.kill(frozen.pid, 'SIGSTOP');
  expect(await result).toMatchObject({ status: 'lost' });
  expect([isAlive(frozen), jobProcesses()]).toEqual([false, []]);
});

test('an idle runner goes away, and removing it frees its folder', async () => {
  const { run, runner, owner, paths } = makeRunner({ idleMs: 500 });
  await run('true');
  await eventually(async () => !(await owner()));
  expect(existsSync(paths.sockets)).toBe(false);
  expect(readdirSync(paths.jobs)).not.toEqual([]);
  await runner.remove();
  await runner.shutdown();
  expect(existsSync(dirname(paths.jobs))).toBe(false);
});

test.each([
  ['a file in its /tmp', 'touch /tmp/note', 'test -e /tmp/note'],
  ['a daemon without a mark', '(setsid env -i sleep 601 &)', 'pgrep -f "^sleep 601"'],
])('a resting runner stays for a sandbox that holds %s', async (_, leave, find) => {
  const [holding, bare] = [makeRunner(), makeRunner()];
  await Promise.all([
    holding.run(leave, { sandbox: holding.policy() }),
    bare.run('true', { sandbox: bare.policy() }),
  ]);
  await holding.runner.rest();
  await bare.runner.rest();
  await eventually(async () => !(await bare.owner()));
  expect(await holding.run(find, { sandbox: holding.policy() })).toMatchObject({ code: 0 });
});

test('a runner whose socket was swept away can still be reached', async () => {
  const { run, paths } = makeRunner();
  const { output } = await run('echo $PPID');
  rmSync(paths.sockets, { recursive: true });
  expect(await run('echo $PPID')).toMatchObject({ output });
});

test("the worker's keys stay out of the runner and its commands", async () => {
  process.env.EXAMPLE_API_KEY = 'not-a-real-key';
  const { run, owner } = makeRunner();
  const { output } = await run('env').finally(() => delete process.env.EXAMPLE_API_KEY);
  const runnerEnvironment = execFileSync('ps', ['eww', String((await owner()).pid)], { encoding: 'utf8' });
  expect(runnerEnvironment).toContain('belay-runner');
  expect(output + runnerEnvironment).not.toContain('not-a-real-key');
});
