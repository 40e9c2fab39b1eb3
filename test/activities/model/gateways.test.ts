// Streams and errors as other servers send them, written out by hand.
import fc from 'fast-check';
import { chatRequest } from '../../../activities/model/apis/chat-request.ts';
import { resolveModel } from '../../../activities/model/catalog/resolve.ts';
import { serve } from '../../support/serve.ts';
import { requestFor, sendTo, text, turn, user } from './harness.ts';

const modelAt = (baseUrl, provider = 'openai', name = 'm') =>
  resolveModel(name, { [name]: { provider, baseUrl } }, {});
const choice = (delta, finish_reason = null) => ({ choices: [{ index: 0, delta, finish_reason }] });
const stream = (...events) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join('');
const DONE = 'data: [DONE]\n\n';
const READ = { name: 'read', arguments: '{"path":"a"}' };

/** What comes of a server that answers with these pieces. */
async function answer(pieces, { status = 200, provider = 'openai', request = {}, headers = {} } = {}) {
  const { url } = await serve(async (_, response) => {
    response.writeHead(status, { connection: 'close', ...headers });
    for (const piece of [pieces].flat()) await new Promise((resolve) => response.write(piece, resolve));
    response.end();
  });
  return sendTo(await modelAt(url, provider), request);
}
const receive = (...chunks) => answer(stream(...chunks) + DONE);
const sentBack = async (reply) =>
  chatRequest(requestFor(await modelAt('http://localhost'), { system: '', messages: turn(reply) }))
    .messages[0];

describe('what a chat server sent comes back', () => {
  test.each(['reasoning', 'reasoning_content'])('thinking, in `%s`', async (field) => {
    const reply = await receive(choice({ [field]: 'Hm.' }), choice({ content: 'Yes.' }, 'stop'));
    expect(await sentBack(reply)).toEqual({ role: 'assistant', content: 'Yes.', [field]: 'Hm.' });
  });

  test("a call's signature and its id", async () => {
    const call = {
      id: 'functions.read:0',
      type: 'function',
      function: READ,
      extra_content: { google: { thought_signature: 'c2ln' } },
    };
    const reply = await receive(choice({ tool_calls: [call] }, 'stop'));
    expect((await sentBack(reply)).tool_calls).toEqual([call]);
  });

  test("OpenRouter's reasoning details, joined", async () => {
    const piece = (fields) =>
      choice({ reasoning_details: [{ type: 'reasoning.text', index: 0, ...fields }] });
    const sealed = { type: 'reasoning.encrypted', index: 0, data: 'AAAA' };
    const reply = await receive(
      ...[piece({ text: 'Let me ', signature: '' }), piece({ text: 'see.' }), piece({ signature: 'c2ln' })],
      choice({ reasoning_details: [sealed, sealed] }),
      choice({ content: 'Yes.', reasoning_details: [] }, 'stop'),
    );
    expect((await sentBack(reply)).reasoning_details).toEqual([
      { type: 'reasoning.text', index: 0, text: 'Let me see.', signature: 'c2ln' },
      sealed,
      sealed,
    ]);
  });

  test('but no labels, and nothing empty', async () => {
    const reply = await receive(
      choice(
        { content: 'Yes.', channel: 'final', audio: null, provider_specific_fields: { a: null } },
        'stop',
      ),
    );
    expect(await sentBack(reply)).toEqual({ role: 'assistant', content: 'Yes.' });
  });
});

const two = [{ input: { path: 'a' } }, { input: { path: 'a' } }];
test.each([
  [
    'share an index',
    [
      { index: 0, id: 'x', function: READ },
      { index: 0, id: 'y', function: READ },
    ],
    two,
  ],
  ['have no index and no id', [{ function: READ }, { function: READ }], two],
  [
    'share an id',
    [
      { index: 0, id: 'x', function: READ },
      { index: 1, id: 'x', function: READ },
    ],
    two,
  ],
  ['give their input as an object', [{ function: { name: 'read', arguments: { path: 'a' } } }], [two[0]]],
  [
    'get a new id with each piece',
    [
      { index: 0, id: 'x', function: { name: 'read', arguments: '{"path"' } },
      { index: 0, id: 'y', function: { arguments: ':"a"}' } },
    ],
    [two[0]],
  ],
  [
    'repeat their name with each piece',
    [
      { index: 0, function: { name: 'read', arguments: '{"path"' } },
      { index: 0, function: { name: 'read', arguments: ':"a"}' } },
    ],
    [two[0]],
  ],
])('calls that %s are read right', async (_, pieces, content) => {
  const reply = await receive(...pieces.map((piece) => choice({ tool_calls: [piece] })), choice({}, 'stop'));
  expect(reply).toMatchObject({ stopReason: 'tool_use', content });
  expect(new Set(reply.content.map(({ id }) => id)).size).toBe(content.length);
});

test('an id that the conversation has already is replaced, and a name that no API takes is made plain', async () => {
  const body = stream(
    choice({ tool_calls: [{ id: 'call_0', function: { name: 'functions.read<|x|>' } }] }, 'stop'),
  );
  const first = await answer(body);
  const second = await answer(body, { request: { messages: [user(text('Fix it.')), ...turn(first)] } });
  expect(first.content).toMatchObject([{ id: 'call_0', name: 'functions_read__x__', input: {} }]);
  expect(second.content[0].id).toMatch(/^[a-z\d]{9}$/i);
});

const yes = choice({ content: 'Yes.' }, 'stop');
const message = {
  type: 'message',
  content: [text('Yes.')],
  stop_reason: 'end_turn',
  usage: { input_tokens: 5 },
};
const output = [{ type: 'message', content: [{ type: 'output_text', text: 'Yes.' }] }];
test.each([
  ['has no [DONE]', stream(yes)],
  ['has no finish reason', stream(choice({ content: 'Yes.' })) + DONE],
  ['has CRLF, a BOM and comments', `\uFEFF: PROCESSING\n\n${stream(yes)}${DONE}`.replaceAll('\n', '\r\n')],
  ['ends without a blank line', stream(yes).trimEnd()],
  ['opens with no choices', stream({ choices: [], prompt_filter_results: [] }, { choices: null }, yes)],
  ['has a list of parts', stream(choice({ content: [{ type: 'thinking' }, text('Yes.')] }, 'stop'))],
  [
    'is one JSON body',
    JSON.stringify({ choices: [{ message: { content: 'Yes.' }, finish_reason: 'stop' }] }, null, 2),
  ],
  ['is one message', JSON.stringify(message), 'anthropic'],
  [
    'names no events',
    stream({ type: 'content_block_start', index: 0, content_block: text('Yes.') }, { type: 'message_stop' }),
    'anthropic',
  ],
  ['is one response', JSON.stringify({ status: 'completed', output }), 'openai-responses'],
  [
    'does not repeat its items',
    stream(
      { type: 'response.output_item.done', item: output[0] },
      { type: 'response.completed', response: { output: [] } },
    ),
    'openai-responses',
  ],
])('a reply that %s is taken', async (...[, body, provider]) => {
  expect(await answer(body, { provider })).toMatchObject({ stopReason: 'end_turn', content: [text('Yes.')] });
});

test("a call whose whole input comes in its block's start is taken", async () => {
  const content_block = { type: 'tool_use', id: 'a', name: 'read', input: { path: 'a' } };
  const body = stream({ type: 'content_block_start', index: 0, content_block }, { type: 'message_stop' });
  expect((await answer(body, { provider: 'anthropic' })).content).toEqual([content_block]);
});

test('a stream reads the same wherever the network cuts it', async () => {
  const bytes = Buffer.from(
    stream(choice({ content: '修正 🙂' }), choice({ content: ' done' }, 'stop')).replaceAll('\n', '\r\n'),
  );
  const cuts = fc.uniqueArray(fc.integer({ min: 1, max: bytes.length - 1 }), { maxLength: 40, size: 'max' });
  const property = fc.asyncProperty(cuts, async (at) => {
    const pieces = [0, ...at.sort((a, b) => a - b)].map((start, index) => bytes.subarray(start, at[index]));
    expect((await answer(pieces)).content).toEqual([text('修正 🙂 done')]);
  });
  await fc.assert(property, { seed: 15, numRuns: 20 });
});

test.each([
  [
    'DeepSeek',
    { prompt_tokens: 100, prompt_cache_hit_tokens: 64, completion_tokens: 5 },
    { input: 36, cacheRead: 64, output: 5 },
  ],
  [
    'OpenAI',
    {
      prompt_tokens: 100,
      prompt_tokens_details: { cached_tokens: 50, cache_write_tokens: 30 },
      completion_tokens: 5,
      total_tokens: 105,
    },
    { input: 20, cacheRead: 50, cacheWrite: 30, output: 5 },
  ],
  ['Gemini', { prompt_tokens: 100, completion_tokens: 5, total_tokens: 905 }, { input: 100, output: 805 }],
])('each token that %s reports is counted once', async (_, usage, expected) => {
  expect((await receive(yes, { choices: [], usage })).usage).toMatchObject(expected);
});

test.each([undefined, { prompt_tokens: 0, completion_tokens: 0 }])(
  'a server that counts %j is estimated',
  async (usage) => {
    const { input, output } = (await receive({ ...yes, usage })).usage;
    expect(Math.min(input, output)).toBeGreaterThan(0);
  },
);

test.each([
  [400, { message: 'Input is too long for requested model.' }, 'overflow'],
  [
    400,
    { code: 'Client specified an invalid argument', error: "This model's maximum prompt length is 131072" },
    'overflow',
  ],
  [
    400,
    [{ error: { code: 400, message: 'The input token count (1200000) exceeds the maximum' } }],
    'overflow',
  ],
  [400, { error: { message: 'Please reduce the length of the messages or completion.' } }, 'overflow'],
  [400, { error: { message: 'Your request exceeded model token limit: 262144' } }, 'overflow'],
  [
    429,
    {
      error: {
        message: 'Request too large for gpt-5 on tokens per min (TPM): Limit 30000',
        code: 'rate_limit_exceeded',
      },
    },
    'overflow',
  ],
  [
    429,
    { error: { message: 'Rate limit reached on tokens per min. Reduce the prompt length, or try later.' } },
    'rate-limit',
  ],
  [429, [{ error: { message: 'Quota exceeded for metric: free_tier_requests, limit: 0' } }], 'billing'],
  [400, [{ error: { message: 'API key not valid. Please pass a valid API key.' } }], 'credentials'],
  [400, { error: { message: 'The encrypted content could not be verified.' } }, 'chain'],
  [
    400,
    { error: { message: 'Provider returned error', metadata: { raw: 'prompt is too long' } } },
    'overflow',
  ],
  [422, { detail: 'No such model' }, 'rejected'],
  [503, 'upstream connect error', 'outage'],
])('%d %j is shown, and is a fault of the class %s', async (status, body, kind) => {
  const { fault } = await answer(typeof body === 'string' ? body : JSON.stringify(body), { status });
  const words = /"(?:message|error|detail)":"([^"]+)/.exec(JSON.stringify(body))?.[1] ?? body;
  expect(fault).toEqual({ class: kind, message: expect.stringContaining(`${status} "${words}`) });
});

test.each([
  [
    'an error in a chunk',
    stream({ error: { code: 502, message: 'Provider disconnected' }, choices: [] }),
    'outage',
    'Provider disconnected',
  ],
  [
    'an error with the status 200',
    JSON.stringify({ error: { code: 429, message: 'Slow down' } }),
    'rate-limit',
    'Slow down',
  ],
  ['a login page', '<!doctype html><title>Sign in</title>', 'rejected', 'a web page: Sign in'],
  [
    'a reply that the server gave up on',
    stream(choice({ content: 'Half' }, 'insufficient_system_resource')),
    'stream',
    'gave up',
  ],
  ['half an event', stream(yes).slice(0, 30), 'stream', 'not JSON'],
  ['nothing', '', 'stream', 'ended before'],
])('%s is a fault', async (_, body, kind, words) => {
  expect((await answer(body)).fault).toEqual({ class: kind, message: expect.stringContaining(words) });
});

test.each([
  [stream(choice({ refusal: 'Not that.' }, 'stop')), 200],
  [JSON.stringify({ error: { code: 'content_filter', message: 'Not that.' } }), 400],
])('a refusal comes with its reason (%#)', async (body, status) => {
  expect(await answer(body, { status })).toMatchObject({ stopReason: 'refusal', refusal: 'Not that.' });
});

test('each service is sent the fields that it documents', async () => {
  const sent = async (baseUrl, name, more) =>
    chatRequest(requestFor(await modelAt(baseUrl, 'openai', name), { system: '', ...more }));
  expect(await sent('https://crag.openai.azure.com/openai/v1', 'prod')).toHaveProperty(
    'max_completion_tokens',
  );
  expect(await sent('http://localhost:4000', 'o3', { effort: 'max' })).toMatchObject({
    max_completion_tokens: 100_000,
    reasoning_effort: 'high',
  });
  expect(
    await sent('https://api.deepseek.com', 'm', { messages: turn({ content: [text('Yes.')] }) }),
  ).toMatchObject({
    max_tokens: 8192,
    messages: [{ reasoning_content: '' }, { role: 'user' }],
  });
  const marks = async (name) =>
    JSON.stringify(await sent('https://openrouter.ai/api/v1', name, { system: 'Hi.' })).split('cache_control')
      .length - 1;
  expect([await marks('anthropic/claude-opus-5.6'), await marks('qwen/qwen3')]).toEqual([2, 0]);
});
