import { readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { filesUnder, writeFiles } from '../../support/repo.ts';
import { eventually } from '../../support/wait.ts';
import { awaitFile, makeRunner } from './fixture.ts';

describe.each(['unsandboxed', 'sandboxed'])('%s', (kind) => {
  function setUp() {
    const w = makeRunner();
    const sandbox = kind === 'sandboxed' ? w.policy() : undefined;
    return {
      ...w,
      job: (command, more = {}) => w.job(command, { sandbox, ...more }),
      run: (command, more = {}, options = {}) => w.run(command, { sandbox, ...more }, options),
    };
  }

  test('a command gives its status and its output in order, and never waits for a person', async () => {
    const { run, root, env } = setUp();
    expect(await run('echo a; echo b >&2; echo c > /dev/stderr; pwd; exit 3')).toMatchObject({
      status: 'exited',
      code: 3,
      output: `a\nb\nc\n${root}\n`,
      dropped: 0,
    });
    expect(await run('kill -TERM $$')).toMatchObject({ status: 'exited', code: 143 });
    expect(await run('cat /dev/stdin', { stdin: 'héllo' })).toMatchObject({ output: 'héllo' });
    expect(await run('read -r answer')).toMatchObject({ code: 1 });
    const commit = 'git init -q && git -c user.name=a -c user.email=a@example.com commit --allow-empty';
    expect((await run(commit, { env: { ...env, GIT_EDITOR: 'sleep 999;' } })).output).toMatch(/empty commit/);
    expect(await run('true', { cwd: join(root, 'gone') })).toMatchObject({ status: 'not-started' });
    expect((await run(`: ${'x'.repeat(200_000)}`)).problem).toMatch(/128 KiB/);
  });

  test('a command returns when its shell does, and what it left running ends with the session', async () => {
    const { run, runner, jobProcesses, allProcesses } = setUp();
    expect(await run('sleep 999 & echo started')).toMatchObject({ code: 0, output: 'started\n' });
    await eventually(() => jobProcesses().length === 1);
    await runner.shutdown();
    expect(allProcesses()).toEqual([]);
  });

  test("what a session left running ends with its commands, but not another's, a setup's or a service", async () => {
    const { run, runner, root, env, jobProcesses } = setUp();
    const service = { command: 'while read -r _; do echo $$; done', cwd: root, env, idleMs: 60_000 };
    const ask = (start) =>
      runner.consult({ service, question: 1, timeoutMs: 60_000, start }, new AbortController().signal);
    const answer = await ask(true);
    await run('sleep 999 &', { owner: 'a', lasting: true });
    const kept = jobProcesses();
    await run('sleep 999 &', { owner: 'ab' });
    const others = jobProcesses();
    await run(`sleep 999 & nohup sleep 999 & perl -MPOSIX -e 'setsid; sleep 999' &`, { owner: 'a' });
    expect([kept.length, others.length, jobProcesses().length]).toEqual([2, 3, 6]);

    await runner.killAll('a');
    expect(jobProcesses()).toEqual(others);
    await runner.killAll();
    expect([jobProcesses(), await ask(false)]).toEqual([kept, answer]);
  });

  test('no descendant survives a stop or a timeout', async () => {
    const { run, jobProcesses } = setUp();
    const family = `(perl -MPOSIX -e 'setsid; $| = 1; print "up"; sleep 999' &); env -i sleep 999 & wait`;
    const stop = new AbortController();
    const stopped = await run(family, {}, { signal: stop.signal, onOutput: () => stop.abort() });
    expect(stopped).toMatchObject({ status: 'stopped', output: 'up' });
    expect(jobProcesses()).toEqual([]);
    expect(await run(family, { timeoutMs: 200 })).toMatchObject({ status: 'timed-out' });
    expect(jobProcesses()).toEqual([]);
  });

  test('a flood keeps its head and tail, and takes limited disk', async () => {
    const { run, paths } = setUp();
    const { output, dropped, next } = await run(
      'echo first; yes $(printf y%.0s {1..99}) | head -c 20000000; echo last',
    );
    // A pattern that spans all of it can overflow the stack.
    expect(output.replace(/(y{1,99}\n?){1,1000}/g, '')).toMatch(
      /^first\n+\[… \d+ characters dropped …\]\n+last\n$/,
    );
    expect(next).toBe(20_000_011);
    expect(output.replace(/\n\[.*\]\n/, '').length + dropped).toBe(next);
    expect(filesUnder(paths.jobs).reduce((sum, path) => sum + statSync(path).size, 0)).toBeLessThan(17e6);
    expect(await run('yes', { timeoutMs: 200 })).toMatchObject({ status: 'timed-out' });
  });

  test('a background job returns at once, runs beside others, and can be watched and killed', async () => {
    const { runner, job, run } = setUp();
    const build = job(`echo one; ${awaitFile('go')}; echo two`, { background: true });
    expect(await runner.run('build', build)).toMatchObject({ status: 'running' });
    await eventually(async () => (await runner.watch('build')).output === 'one\n');
    await run('touch go');
    const rest = await runner.watch('build', { from: 4, waitMs: 60_000 });
    expect(rest).toMatchObject({ status: 'exited', code: 0, output: 'two\n', next: 8 });

    await runner.run('server', job('sleep 999', { background: true }));
    const impatient = await runner.watch('server', { waitMs: 999_000, signal: AbortSignal.timeout(50) });
    expect(impatient).toMatchObject({ status: 'running' });
    expect(await runner.kill('server')).toMatchObject({ status: 'stopped' });
    expect(await runner.watch('unknown')).toBeUndefined();
  });

  test('a command whose runner dies is lost, is not run again, and leaves nothing running', async () => {
    const { runner, job, read, killRunner, allProcesses } = setUp();
    let seen = '';
    const command = job('echo ran >> log; sleep 999 & echo partial; wait');
    const result = runner.run('key', command, { onOutput: (text) => (seen += text) });
    await eventually(() => seen);
    await killRunner();
    expect(await result).toMatchObject({ status: 'lost', output: 'partial\n' });
    expect([seen, read('log'), allProcesses()]).toEqual(['partial\n', 'ran\n', []]);
  });

  test('a shutdown clears up after a runner that was killed', async () => {
    const { run, runner, killRunner, allProcesses, owner } = setUp();
    await run('sleep 999', { background: true });
    await killRunner();
    await runner.shutdown();
    expect([allProcesses(), await owner()]).toEqual([[], undefined]);
  });
});

test('secrets reach neither the result nor the disk', async () => {
  const { run, root, paths, env } = makeRunner();
  const command = `printf 'a swordf'; ${awaitFile('go')}; printf 'ish b %s' "$TOKEN"`;
  const options = { secrets: ['swordfish'], onOutput: () => writeFiles(root, { go: '' }) };
  const result = await run(command, { env: { ...env, TOKEN: 'swordfish' } }, options);
  expect(result.output).toBe('a [secret] b [secret]');
  expect(
    filesUnder(dirname(paths.jobs)).filter((path) => readFileSync(path, 'utf8').includes('swordf')),
  ).toEqual([]);
});
