import { execFileSync } from 'node:child_process';
import { chmodSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { checkSandbox } from '../../../../activities/runner/sandbox/check.ts';
import { makeFolder, writeFiles } from '../../../support/repo.ts';
import { makeRunner } from '../fixture.ts';

const onLinux = process.platform === 'linux' ? test : test.skip;

function pathWith(...programs) {
  const folder = makeFolder();
  for (const name of programs) {
    symlinkSync(execFileSync('which', [name], { encoding: 'utf8' }).trim(), join(folder, name));
  }
  return folder;
}

test('the check passes where the sandbox works', async () => {
  expect(await checkSandbox()).toEqual({ ok: true });
});

onLinux('the check names what is missing and how to install it', async () => {
  const { fix } = await checkSandbox({ PATH: pathWith() });
  expect(fix).toMatch(/^Run: sudo .* bubblewrap socat$/);
});

onLinux('where the sandbox cannot start, the command does not run and the result says why', async () => {
  const { run, policy, has } = makeRunner();
  const folder = pathWith('bash', 'socat', 'which', 'mkfifo');
  writeFiles(folder, { bwrap: '#!/bin/sh\necho "no user namespaces" >&2; exit 1' });
  chmodSync(join(folder, 'bwrap'), 0o755);
  const { PATH } = process.env;
  process.env.PATH = folder;
  const result = await run('touch ran', { sandbox: policy() }).finally(() => (process.env.PATH = PATH));
  expect(result).toMatchObject({
    status: 'not-started',
    problem: expect.stringMatching(/no user namespaces/),
  });
  expect(has('ran')).toBe(false);
});
