import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { packageFile } from '../../activities/system/home.ts';
import { engineStatus } from '../../src/engine/index.ts';
import { call, reply, say } from '../../src/testing/index.ts';
import { useBelay } from '../support/belay.ts';
import { git, makeFolder, makeRepo, writeFiles } from '../support/repo.ts';

const belay = useBelay({ engine: true, byTurn: true, env: { USER: 'ada' } });

const write = (path, content = 'new\n') => call('write', { path, content });
const json = async (...args) => JSON.parse((await belay.cli([...args, '--json'])).stdout);

describe('in a pipe', () => {
  const cwd = makeRepo({ 'a.txt': 'a\n' });
  const long = `${'line\n'.repeat(2500)}the end\n`;

  test('run prints a request with its answers, keeps following, and ends with what to type next', async () => {
    belay.script('piped', [reply(say('Look\x1b[2K\u202E'), write('b.txt', long))]);
    const file = join(makeFolder(), 'task.md');
    writeFiles('/', { [file]: '\uFEFFWrite b\r\n\r\nNow\r\n' });
    const run = belay.launch(['run', '--file', file, '--id', 'piped', '--mode', 'ask'], { cwd });
    await run.shows('belay deny piped');
    expect(run.stdout).toContain('This is clipped. See all of it: belay show piped');
    expect((await belay.cli(['show', 'pi'])).stdout).toContain('+the end');
    expect(await json('inbox')).toMatchObject([{ session: 'piped', kind: 'tool' }]);

    const [, request] = /belay approve piped (\S+)/.exec(run.stdout);
    expect((await belay.cli(['approve', 'piped', request])).status).toBe(0);
    const { status, stdout } = await run.ended;
    expect(status).toBe(0);
    expect(stdout).toContain('Look\\u{1b}[2K\\u{202e}');
    expect(stdout).not.toContain('\x1b');
    expect(stdout).toMatch(
      /piped {2}done · 2 steps .* \$\d.*\n! No verify command .*\n.*\nbelay\/piped: 1 file changed, \+2501 -0\n/,
    );
    expect(stdout).toContain('belay merge piped');
    expect(await json('ls')).toMatchObject([{ id: 'piped', state: 'done', task: 'Write b\n\nNow' }]);
  });

  test("log, ls and inbox answer without loading Temporal's client", async () => {
    const folder = makeFolder();
    const probe = `process.on('exit', () => console.error(Object.keys(require.cache).join('\\n')))`;
    writeFiles(folder, { 'probe.cjs': probe });
    const env = { NODE_OPTIONS: `--require ${join(folder, 'probe.cjs')}` };
    const commands = [['log', 'pi', '--decisions'], ['ls'], ['inbox'], ['status', 'piped']];
    const results = await Promise.all(commands.map((args) => belay.cli(args, { env })));
    expect(results.map(({ stderr }) => stderr.includes('@temporalio/client'))).toEqual([
      false,
      false,
      false,
      true,
    ]);
    expect(results[0].stdout).toMatch(/allowed +ada +write b\.txt/);
  });

  test('merge takes the work, and rm frees the workspace but keeps the branch', async () => {
    const { workspace } = (await json('ls'))[0];
    expect((await belay.cli(['merge', 'piped'], { cwd })).status).toBe(0);
    expect(readFileSync(join(cwd, 'b.txt'), 'utf8')).toBe(long);
    expect((await belay.cli(['rm', 'piped'])).status).toBe(0);
    expect(existsSync(workspace)).toBe(false);
    expect((await belay.cli(['diff', 'piped'])).stdout.trimEnd()).toBe(
      git(cwd, 'diff', 'belay/piped~', 'belay/piped'),
    );
  });
});

test('Ctrl-C detaches, and wait tells a request from a stop by its exit status', async () => {
  belay.script('left', [write('b.txt')]);
  const run = belay.launch(['run', 'Write b', '--id', 'left', '--mode', 'ask'], { cwd: makeRepo({ a: '' }) });
  await run.shows('belay deny left');
  run.child.kill('SIGINT');
  expect(await run.ended).toMatchObject({
    status: 130,
    stdout: expect.stringContaining('belay attach left'),
  });
  expect((await belay.cli(['wait', 'left'])).status).toBe(3);
  await belay.cli(['stop', 'left']);
  expect((await belay.cli(['wait', 'left'])).status).toBe(4);
});

// The flags of `script` differ between systems.
(process.platform === 'linux' ? test : test.skip)(
  'on a terminal a request is answered in place, and vanishes when answered elsewhere',
  async () => {
    belay.script('typed', [write('b.txt'), write('c.txt')]);
    const command = `node ${packageFile('dist/belay.js')} run Write --id typed --mode ask`;
    const run = belay.launchProgram('script', ['-qefc', command, '/dev/null'], { cwd: makeRepo({ a: '' }) });
    await run.shows('Approve?');
    run.stdout = '';
    run.child.stdin.write('n use c\r');
    await run.shows('write c.txt');
    await belay.cli(['wait', 'typed']);
    await belay.cli(['approve', 'typed']);
    expect((await run.ended).status).toBe(0);
    expect(belay.model.requests.findLast(({ session }) => session === 'typed').text).toContain('use c');
  },
);

test("the demo ends green after one approval, whatever the user's config, and calls no model of theirs", async () => {
  writeFiles(belay.home, { 'config.json': '{"judge": "strict", "mode": "plan"}' });
  const before = belay.model.requests.length;
  const { status, stdout, stderr } = await belay.cli(['demo'], { env: { TMPDIR: makeFolder() } });
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  expect(stdout).toMatch(
    /^Only the model is scripted[^]*2 passed, 3 failed[^]*5 passed, 0 failed[^]*verify passed/,
  );
  expect(stdout.match(/Approved by/g)).toHaveLength(1);
  expect(belay.model.requests).toHaveLength(before);
  const { info } = await engineStatus(belay.env);
  expect(stdout).toContain(`${info.temporalUi}/namespaces/default/workflows/fix-failing-tests-`);
});
