// Each family of models, against a double that refuses what that family refuses.
import { resolveModel } from '../../../activities/model/catalog/resolve.ts';
import { PROVIDERS } from '../../../activities/model/providers/index.ts';
import { isReasoning } from '../../../activities/model/reply.ts';
import { call, reply, say } from '../../../src/testing/index.ts';
import { connect, text, turn, user } from './harness.ts';

const step = () => ({ ...reply(say('Reading.'), call('read')), thinking: 'Hm.' });

test.each([
  ['anthropic', 'claude-opus-5-6', { thinking: { type: 'adaptive' }, output_config: { effort: 'xhigh' } }],
  ['anthropic', 'claude-sonnet-4-6', { max_tokens: 128_000, output_config: { effort: 'high' } }],
  [
    'anthropic',
    'claude-opus-4-1',
    { max_tokens: 32_000, thinking: { type: 'enabled', budget_tokens: 16_000 } },
  ],
  ['anthropic', 'claude-3-5-haiku-latest', { max_tokens: 8192 }],
  [
    'bedrock',
    'us.anthropic.claude-sonnet-4-5-20250929-v1:0',
    { max_tokens: 64_000, thinking: { type: 'enabled' } },
  ],
  [
    'bedrock',
    'arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-opus-5-6',
    { max_tokens: 128_000 },
  ],
  ['vertex', 'claude-haiku-4-5@20251001', { max_tokens: 64_000, thinking: { type: 'enabled' } }],
  ['openai', 'gemini-3-pro-preview', { reasoning_effort: 'high' }],
  ['openai', 'anthropic/claude-opus-5.6', { max_tokens: 128_000 }],
  ['openai', 'o3', { max_completion_tokens: 100_000 }],
  ['openai-responses', 'gpt-6-sol', { store: false, reasoning: { effort: 'xhigh' } }],
  ['openai-responses', 'gpt-4o', { max_output_tokens: 16_384 }],
])('%s takes three steps of %s, the last after its reasoning was dropped', async (provider, name, body) => {
  const { send, requests } = await connect(provider, step, { name });
  const messages = [user(text('Fix it.'))];
  for (let steps = 0; steps < 2; steps++) messages.push(...turn(await send({ messages, effort: 'xhigh' })));
  await send({
    messages: messages.map(({ role, content }) => ({
      role,
      content: content.filter((block) => !isReasoning(block)),
    })),
  });
  expect(requests.map(({ refusal, status }) => refusal ?? status)).toEqual([200, 200, 200]);
  expect(requests[1]).toMatchObject({ model: name, body });
});

test('the Responses API gets its reasoning and the phase of each message back', async () => {
  const { send, requests } = await connect('openai-responses', step);
  await send({ messages: [user(text('Fix it.')), ...turn(await send())] });
  expect(requests[1].body.input.slice(1)).toMatchObject([
    { type: 'reasoning', encrypted_content: expect.stringMatching(/./) },
    { role: 'assistant', phase: 'commentary' },
    { type: 'function_call' },
    { type: 'function_call_output' },
  ]);
});

test('Gemini gets its own signature back', async () => {
  const { send, requests } = await connect('openai', step, { name: 'gemini-3-pro-preview' });
  await send({ messages: [user(text('Fix it.')), ...turn(await send())] });
  expect(JSON.stringify(requests[1].body)).toContain('"thought_signature":"signed:');
});

test('OpenAI itself is spoken to through the Responses API, and a gateway that wants that says so', async () => {
  const own = await resolveModel('gpt-5.6', {}, { OPENAI_BASE_URL: 'https://eu.api.openai.com/v1' });
  expect(PROVIDERS.openai.api(own)).toBe(PROVIDERS['openai-responses'].api(own));
  const { send } = await connect('openai', step, { name: 'gpt-5.6' });
  expect((await send()).fault.message).toContain('Set "provider": "openai-responses" in models["gpt-5.6"].');
});
