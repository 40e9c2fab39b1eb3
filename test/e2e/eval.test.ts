import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { packageFile } from '../../activities/system/home.ts';
import { call, say } from '../../src/testing/index.ts';
import { useBelay } from '../support/belay.ts';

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
