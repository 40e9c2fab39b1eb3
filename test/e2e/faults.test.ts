import { call, fault, reply, say } from '../../src/testing/index.ts';
import { eventually, useBelay } from '../support/belay.ts';

const belay = useBelay();
/** For what OpenAI's APIs lack: paused turns, and thinking as a block. */
const onMessagesApi = globalThis.PROVIDER?.startsWith('openai') ? () => {} : test;

onMessagesApi('a reply that cannot be used is fixed quietly, and nothing that was cut off runs', async () => {
  const run = await belay.start([
    fault.blank(),
    reply(
      call('write', { path: 'whole.txt', content: 'x' }),
      fault.cutCall('write', { path: 'cut.txt', content: 'x'.repeat(99) }),
    ),
    fault.stop('schema_enforcement_failed', call('write', { path: 'unfit.txt', content: 'x' })),
    fault.stop('pause_turn', say('Still working.')),
    fault.stop('refusal', say('No.')),
    fault.stop('stop_sequence', say('Done.')),
  ]);
  expect(await run.reaches('done')).toMatchObject({ steps: 6, result: 'Done.' });
  const [, afterBlank, afterCut, afterUnfit, afterPause, afterRefusal] = run.requests();
  expect(afterBlank).toMatchObject({ turns: 0, lastUserText: expect.stringContaining('reply was empty') });
  expect(afterCut).toMatchObject({
    lastUserText: expect.stringContaining('smaller pieces'),
    results: [{ isError: true }],
  });
  expect(afterUnfit.lastUserText).toContain('schemas');
  expect(afterPause.messages.at(-1).role).toBe('assistant');
  expect(afterRefusal.lastUserText).toContain('refusal');
  expect((await run.session.changes()).files).toBe(0);
});

test('a stream that breaks off is retried, its partial dropped and its tokens counted', async () => {
  const runs = await Promise.all(
    [fault.earlyClose(), fault.reset(), fault.streamError(529)].map((broken) =>
      belay.start([broken, say('Done.')]),
    ),
  );
  for (const run of runs) {
    const { spent, steps } = await run.reaches('done');
    const { text, usage } = run.requests()[1];
    expect([steps, text.includes('never finished')]).toEqual([1, false]);
    expect(spent.tokens).toBeGreaterThan(1.5 * Object.values(usage).reduce((sum, tokens) => sum + tokens));
  }
});

test('a rate limit is one visible back-off that honours retry-after, and can be stopped or cut short', async () => {
  const limited = [fault.status(429, { retryAfter: 3600 }), say('Done.')];
  const [stopped, resumed] = await Promise.all([belay.start(limited), belay.start(limited)]);
  for (const run of [stopped, resumed]) {
    const { state, until } = await eventually(async () => {
      const status = await run.session.status();
      return status.doing === 'rate limited' && status;
    });
    expect(state).toBe('running');
    expect(Date.parse(until) - Date.now()).toBeGreaterThan(3_500_000);
  }
  expect((await belay.cli(['status', stopped.id])).stdout).toMatch(/rate limited, next try .*\d\d:\d\d/);
  expect((await stopped.session.stop()).state).toBe('stopped');
  expect(stopped.requests()).toHaveLength(1);
  await resumed.session.resume();
  await resumed.reaches('done');
});

test.each([
  ['a wrong key', fault.status(401), /key/],
  ['an empty account', fault.spentAccount(), /account/],
  ['a refused request', fault.status(400, { message: 'No such feature' }), /refused the request/],
])('%s parks at once, and the session goes on when allowed', async (_, error, summary) => {
  const run = await belay.start([error, say('Done.')]);
  expect((await run.asks('fault')).summary).toMatch(summary);
  expect(run.requests()).toHaveLength(1);
  await run.session.approve();
  await run.reaches('done');
});

test('a breaker trips, says what was tried, and is re-armed by progress', async () => {
  const blanks = (count) => Array(count).fill(fault.blank());
  const run = await belay.start([...blanks(3), call('read', { path: 'a.txt' }), ...blanks(4)]);
  expect((await run.asks('fault')).detail).toContain('told the model 3 times');
  expect(run.requests()).toHaveLength(8);
  expect(await run.events('breaker')).toMatchObject([{ fault: 'blank', tries: 3 }]);
  await run.session.deny();
  await run.reaches('stopped');
});

onMessagesApi('a thinking block that the API refuses starts a new chain without any', async () => {
  const refused = fault.status(400, {
    message: 'messages.1.content.0: Invalid `signature` in `thinking` block',
  });
  const run = await belay.start([call('read', { path: 'a.txt' }), refused, say('Done.')]);
  await run.reaches('done');
  const [, before, after] = run
    .requests()
    .map(({ messages }) => messages[1]?.content.map(({ type }) => type));
  expect([before, after]).toEqual([['thinking', 'tool_use'], ['tool_use']]);
});
