// Sessions that are held at a chosen point, so that a test can strike exactly there. They need `byTurn`.
import { call } from '../../src/testing/index.ts';
import { writeFiles } from './repo.ts';
import { eventually } from './wait.ts';

export const bash = (command, more = {}) => call('bash', { command, ...more });

/** A command that waits half-way for `release`. */
export const HELD =
  'echo before | tee -a log; until [ -e .git/go ]; do sleep 0.05; done; echo after | tee -a log';

export function release(run) {
  writeFiles(run.workspace, { '.git/go': '' });
}

/** A session in the middle of `HELD`. */
export async function inCommand(belay, options = {}, input = {}) {
  const run = await belay.start([bash(HELD, input)], options);
  await eventually(() => run.file('log'));
  return run;
}

/** A session whose first command waits for approval. */
export async function atApproval(belay) {
  const run = await belay.start([bash('echo approved | tee -a log')], { mode: 'ask' });
  await run.reaches('waiting');
  return run;
}

/** The session ended well, `HELD` ran once, its output reached the model, and no reply was bought twice. */
export async function expectRanOnce(run) {
  await run.reaches('done');
  expect([run.landed('log'), run.results().map(({ text }) => text), run.turns()]).toEqual([
    'before\nafter',
    ['before\nafter'],
    [0, 1],
  ]);
}
