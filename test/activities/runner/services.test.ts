import { eventually } from '../../support/wait.ts';
import { makeRunner } from './fixture.ts';

/** It answers with its pid, unless it is told to do something else. */
const ECHO = `while read -r line; do eval "\${line//\\"/}"; echo $$; done`;

function makeService({ idleMs = 60_000, sandboxed = false } = {}) {
  const made = makeRunner();
  const { runner, root, env, policy } = made;
  const service = {
    command: ECHO,
    cwd: root,
    env,
    idleMs,
    sandbox: sandboxed ? policy({ readOnly: true }) : undefined,
  };
  const ask = (question, more = {}) =>
    runner.consult(
      { service, question, timeoutMs: 60_000, start: true, ...more },
      new AbortController().signal,
    );
  return { ...made, ask };
}

test('a service starts at its first question, stays in its sandbox, and starts again after it has died or hung', async () => {
  const { ask, has } = makeService({ sandboxed: true });
  expect(await ask('true', { start: false })).toEqual({ status: 'not-running' });
  const first = await ask('touch planted');
  expect([first.status, has('planted')]).toEqual(['answered', false]);
  expect(await ask('true', { start: false })).toEqual(first);
  expect(await ask('echo Out of memory; exit')).toEqual({
    status: 'failed',
    problem: expect.stringContaining('Out of memory'),
  });
  expect(await ask('sleep 600', { timeoutMs: 200 })).toEqual({
    status: 'failed',
    problem: 'It did not answer in time.',
  });
  expect(await ask('true')).toMatchObject({ status: 'answered' });
});

test('an idle service ends, with all that it has started', async () => {
  const { ask, jobProcesses } = makeService({ idleMs: 200 });
  expect(await ask('(sleep 600 &)')).toMatchObject({ status: 'answered' });
  await eventually(() => jobProcesses().length === 0);
  expect(await ask('true')).toMatchObject({ status: 'answered' });
});

test('a question that comes while an idle service is ending starts a new one', async () => {
  const { ask } = makeService({ idleMs: 1 });
  for (let asked = 0; asked < 10; asked++) expect(await ask('true')).toMatchObject({ status: 'answered' });
});
