import Anthropic from '@anthropic-ai/sdk';
import { call, fault, say } from '../../src/testing/index.ts';
import { KEY, TOOLS, connect, png, text, turn, user } from '../activities/model/harness.ts';

const task = user(text('Fix it.'));
const cached = (block, ttl = '5m') => ({ ...block, cache_control: { type: 'ephemeral', ttl } });
const calling = { role: 'assistant', content: [{ type: 'tool_use', id: 'a', name: 'read', input: {} }] };
const result = { type: 'tool_result', tool_use_id: 'a', content: 'ok' };

/** `ask` goes through the bare SDK, so that nothing of Belay's repairs a request on its way. */
async function start(script = () => call('read'), options = {}) {
  const model = await connect('anthropic', script, options);
  const client = new Anthropic({ baseURL: model.url, apiKey: KEY, maxRetries: 0 });
  const ask = (body = {}) =>
    client.messages
      .stream({ model: 'm', max_tokens: 100, tools: TOOLS, messages: [task], ...body })
      .finalMessage();
  return { ...model, ask };
}

describe('refusals', () => {
  test.each([
    ['a temperature', { temperature: 0 }, /temperature/],
    ['a forced tool', { tool_choice: { type: 'any' } }, /forced/],
    ['a prefill', { messages: [task, { role: 'assistant', content: 'Sure' }] }, /prefill/],
    ['a call without its result', { messages: [task, calling, task] }, /without tool_result/],
    ['a result after text', { messages: [task, calling, user(text('Hi'), result)] }, /without tool_result/],
    ['a result without its call', { messages: [user(result)] }, /its own tool_use/],
    ['a repeated id', { messages: [task, calling, user(result), calling, user(result)] }, /unique/],
    [
      'an empty error',
      { messages: [task, calling, user({ ...result, content: [], is_error: true })] },
      /empty/,
    ],
    ['an empty message', { messages: [task, { role: 'assistant', content: [] }, task] }, /empty/],
    ['blank text', { messages: [user(text(' \n'))] }, /non-whitespace/],
    ['a lone surrogate', { messages: [user(text('\ud83d'))] }, /surrogate/],
    ['a dot in the name of a tool', { tools: [{ ...TOOLS[0], name: 'a.b' }] }, /must match/],
    ['a root anyOf', { tools: [{ name: 'a', input_schema: { type: 'object', anyOf: [] } }] }, /top level/],
    ['five breakpoints', { system: Array(5).fill(cached(text('a'))) }, /At most 4/],
    ['1h after 5m', { system: [cached(text('a')), cached(text('b'), '1h')] }, /1h/],
    ['a huge image', { messages: [user(png(8001, 1))] }, /8000/],
    ['21 large images', { messages: [user(...Array(21).fill(png(2001, 1)))] }, /2000/],
    [
      'a false image',
      { messages: [user({ type: 'image', source: { ...png(1, 1).source, data: btoa('<html></html>') } })] },
      /process/,
    ],
    ['more than the window', { system: 'x'.repeat(4_000_001) }, /prompt is too long/],
  ])('%s gets a 400', async (_, body, reason) => {
    const { ask, requests } = await start();
    await expect(ask(body)).rejects.toMatchObject({ status: 400, message: expect.stringMatching(reason) });
    expect(requests).toMatchObject([{ status: 400, refusal: expect.stringMatching(reason) }]);
  });

  test('more than 32 MB gets a 413', async () => {
    const { ask } = await start();
    await expect(ask({ system: 'x'.repeat(32_000_000) })).rejects.toMatchObject({ status: 413 });
  });
});

describe('thinking blocks', () => {
  async function threeSteps() {
    const model = await start();
    const messages = [structuredClone(task)];
    for (let step = 0; step < 3; step++) messages.push(...turn(await model.ask({ messages })));
    return { ...model, body: { messages } };
  }

  test.each([
    ['the system prompt', (body) => (body.system = 'New.')],
    ['a tool', (body) => (body.tools = [{ ...TOOLS[0], description: 'New.' }])],
    ['an old result', (body) => (body.messages[2].content[0].content = 'trimmed')],
    ['their own text', (body) => (body.messages[5].content[0].thinking = 'New.')],
    ['the messages before a tail', (body) => body.messages.splice(1, 2)],
    ['the thinking in between', (body) => body.messages[3].content.shift()],
  ])('are bound to %s', async (_, change) => {
    const { ask, body } = await threeSteps();
    change(body);
    await expect(ask(body)).rejects.toThrow(/signature/);
  });

  test('survive a moved breakpoint and the loss of the oldest', async () => {
    const { ask, body } = await threeSteps();
    body.messages[0].content[0] = cached(body.messages[0].content[0]);
    body.messages[1].content.shift();
    expect((await ask(body)).stop_reason).toBe('tool_use');
  });

  test('that are refused reach the session as a fault of the chain', async () => {
    const { send, body } = await threeSteps();
    expect((await send(body)).fault.class).toBe('chain');
  });
});

describe('the cache', () => {
  const blocks = (count) =>
    Array.from({ length: count }, (_, i) => (i < count - 1 ? text('four') : cached(text('four'))));
  const read = async (ask, count, body = {}) =>
    (await ask({ tools: [], messages: [user(...blocks(count))], ...body })).usage.cache_read_input_tokens;

  test('looks back 20 blocks and no further', async () => {
    const { ask } = await start();
    expect([await read(ask, 1), await read(ask, 20), await read(ask, 40)]).toEqual([0, 1, 0]);
  });

  test('keeps an entry for five minutes from its last use', async () => {
    let minutes = 0;
    const { ask } = await start(undefined, { now: () => minutes * 60_000 });
    const reads = [];
    for (minutes of [0, 4, 8, 14]) reads.push(await read(ask, 3));
    expect(reads).toEqual([0, 3, 3, 0]);
  });

  test('loses everything with a change of tools, and only the messages with one of tool_choice', async () => {
    const { ask } = await start();
    const system = blocks(2);
    await read(ask, 3, { system });
    expect(await read(ask, 3, { system, tools: TOOLS })).toBe(0);
    expect(await read(ask, 3, { system, tool_choice: { type: 'none' } })).toBe(2);
  });
});

describe('scripts', () => {
  test('each session goes through a list by itself, and other purposes leave it alone', async () => {
    const script = [say('First.'), ({ session }) => say(`Second, ${session}.`)];
    const { send, requests } = await start(script, { purposes: { judge: [say('No.')] } });
    const words = async (request) => (await send(request)).content?.at(-1).text;
    expect(await words()).toBe('First.');
    expect(await words({ session: 'two', purpose: 'plan' })).toBe('First.');
    expect(await words({ purpose: 'judge' })).toBe('No.');
    expect(await words({ purpose: 'compaction' })).toMatch(/^Summary/);
    expect(await words()).toBe('Second, one.');
    await send();
    expect(requests.at(-1).refusal).toMatch(/used up/);
  });

  test('a held reply ends when it is released, with the usage that was scripted', async () => {
    let release;
    const held = { ...say('Some words. '.repeat(20)), usage: { input: 777 }, delayMs: 1 };
    const { send, requests } = await start([fault.hang(held, new Promise((resolve) => (release = resolve)))]);
    const outcomes = [];
    const onDelta = () => release(outcomes.push(requests[0].outcome));
    expect(await send({}, { onDelta })).toMatchObject({ kind: 'reply', usage: { input: 777 } });
    expect([outcomes[0], requests[0].outcome]).toEqual(['open', 'completed']);
  });

  test('without keepBodies, a script sees the content and the record does not keep it', async () => {
    const { send, requests } = await start(({ lastUserText }) => say(lastUserText), { keepBodies: false });
    expect((await send()).content.at(-1)).toEqual(text('Fix it.'));
    expect(requests).toMatchObject([{ session: 'one', outcome: 'completed', messages: [], text: '' }]);
    expect(requests[0].body).toEqual({});
  });
});
