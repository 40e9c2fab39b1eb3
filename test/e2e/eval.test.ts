import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { packageFile } from '../../activities/system/home.ts';
import { call, say } from '../../src/testing/index.ts';
import { eventually, useBelay } from '../support/belay.ts';
import { makeFolder } from '../support/repo.ts';

const belay = useBelay();

test('the eval passes a task only if its hidden check does, whatever the model claims', async () => {
  const fix =
    'export const parseLine = (line) => [...`${line},`.matchAll(/(?:"((?:[^"]|"")*)"|([^,]*)),/g)].map(([, quoted, plain]) => plain ?? quoted.replaceAll(\'""\', \'"\'));';
  belay.script('*', ({ text, turns }) =>
    text.includes('RFC 4180') && turns === 0 ? call('write', { path: 'csv.js', content: fix }) : say('Done.'),
  );
  const { stdout } = await promisify(execFile)(
    process.execPath,
    [packageFile('eval/main.js'), 'csv', 'race'],
    { env: belay.env },
  );
  expect(stdout).toMatch(
    /^ok {4}csv: 2 steps.*\nFAIL {2}race: 1 steps.*hidden check failed: AssertionError.*\n1 of 2 passed, 3 steps, \$/,
  );
});

test('the relay shows a player each request, and gives Belay their replies', async () => {
  const folder = makeFolder();
  const relay = (command) =>
    belay.launchProgram(process.execPath, [packageFile('eval/relay.js'), command, folder]);
  const play = async (parts) => {
    const replying = relay('reply');
    replying.child.stdin.end(JSON.stringify(parts));
    return (await replying.ended).status;
  };
  const server = relay('serve');
  const [, baseUrl] = await eventually(() => /URL=(\S+)/.exec(server.stdout));
  const config = JSON.parse(readFileSync(belay.paths.config, 'utf8'));
  writeFileSync(
    belay.paths.config,
    JSON.stringify({ ...config, models: { 'claude-opus-5-6': { baseUrl } } }),
  );
  const run = await belay.start([]);

  expect((await relay('next').ended).stdout).toMatch(/You are Belay.*\nlsp: .*--- user ---.*Do the task/s);
  expect(await play({ read: {} })).toBe(2);
  expect(await play(['Looking.', { read: { path: 'a.txt' } }])).toBe(0);
  expect((await relay('next').ended).stdout).toMatch(/^===.*===\n--- result 1 ---\n1\tone\n/);
  await play(['It says one.']);
  expect((await run.reaches('done')).result).toBe('It says one.');
});
