import { inputTokens } from '../../../activities/model/usage.ts';
import { call, fault, reply, say } from '../../../src/testing/index.ts';
import { connect, text, turn, user } from './harness.ts';

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

test('100 steps read 97% of their input from the cache, though some add 30 blocks', async () => {
  const wide = reply(...Array.from({ length: 15 }, () => call('read')));
  const { send } = await connect('anthropic', ({ turns }) => (turns % 10 === 5 ? wide : call('read')));
  const messages = [user(text('Fix it.'))];
  const usages = [];
  for (let step = 0; step < 100; step++) {
    const attempt = await send({ messages });
    usages.push(attempt.usage);
    messages.push(...turn(attempt, 'a line of output\n'.repeat(10)));
  }
  const reads = usages.map(({ cacheRead }) => cacheRead);
  expect(reads.slice(1)).toEqual(usages.slice(0, -1).map(inputTokens));
  expect(sum(reads) / sum(usages.map(inputTokens))).toBeGreaterThan(0.97);
});

test('sessions share the tools and the system prompt, also after a wait of half an hour', async () => {
  let now = 0;
  const { send } = await connect('anthropic', [say('Hi.')], { now: () => now });
  const system = 'x'.repeat(8000);
  await send({ system });
  now += 30 * 60_000;
  const { usage } = await send({ system, session: 'two', messages: [user(text('Another task.'))] });
  expect(usage.cacheRead).toBeGreaterThan(2000);
  expect(usage).toMatchObject({ input: 0, cacheWrite: 0, cacheWrite1h: 4 });
});

test('a compaction reads what the last step cached, and writes nothing', async () => {
  const { send } = await connect('anthropic', [call('read')]);
  const step = await send();
  const messages = [user(text('Fix it.')), ...turn(step), user(text('Summarise.'))];
  const { usage } = await send({ messages, purpose: 'compaction' });
  expect(usage).toMatchObject({ cacheRead: inputTokens(step.usage), cacheWrite: 0, cacheWrite1h: 0 });
});

test('a paused turn can be sent back as it is, though thinking takes no breakpoint', async () => {
  const { send } = await connect('anthropic', [fault.stop('pause_turn'), say('Done.')]);
  const { content, stopReason } = await send();
  expect(stopReason).toBe('pause_turn');
  const messages = [user(text('Fix it.')), { role: 'assistant', content }];
  expect(await send({ messages })).toMatchObject({ stopReason: 'end_turn' });
});

test('only a model that is known to take them is sent thinking, an effort and a cache lifetime', async () => {
  const { send, model, requests } = await connect('anthropic', () => say('Hi.'));
  await send({ effort: 'high' });
  await send({ effort: 'high', model: { ...model, thinking: 'off', cache: '5m' } });
  expect(requests[0].body).toMatchObject({
    thinking: { type: 'adaptive', display: 'summarized' },
    output_config: { effort: 'high' },
  });
  expect(JSON.stringify(requests[1].body)).not.toMatch(/thinking|effort|ttl|eager/);
});
