import { once } from 'node:events';
import { createServer } from 'node:http';
import { resolveModel } from '../../../activities/model/catalog.ts';
import { chatRequest } from '../../../activities/model/openai-request.ts';
import { sendRequest } from '../../../activities/model/send.ts';
import { text, turn, user } from './harness.ts';

const requestTo = (baseUrl, messages = [user(text('Fix it.'))]) => ({
  model: resolveModel('m', { m: { provider: 'openai', baseUrl } }, {}),
  system: '',
  tools: [],
  messages,
  session: 'one',
  purpose: 'step',
});

const choice = (delta, finish_reason = null) => ({ choices: [{ index: 0, delta, finish_reason }] });

/** The attempt that comes of a server which streams exactly these chunks. */
async function receive(...chunks) {
  const server = createServer((_, response) => {
    response.writeHead(200, { 'content-type': 'text/event-stream', connection: 'close' });
    response.end(chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join('') + 'data: [DONE]\n\n');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const watcher = { signal: new AbortController().signal, onUsage() {}, onDelta() {} };
  const attempt = await sendRequest(
    requestTo(`http://127.0.0.1:${server.address().port}`),
    undefined,
    watcher,
  );
  server.close();
  return attempt;
}

test.each(['reasoning', 'reasoning_content'])('thinking that came in `%s` goes back in it', async (field) => {
  const attempt = await receive(choice({ [field]: 'Hm.' }), choice({ content: 'Yes.' }, 'stop'));
  const [sent] = chatRequest(requestTo('http://localhost', turn(attempt))).messages;
  expect(sent).toEqual({ role: 'assistant', content: 'Yes.', [field]: 'Hm.' });
});

test('whole calls that share an index stay apart, and a server that gives no counts is estimated', async () => {
  const whole = (id, path) => ({ index: 0, id, function: { name: 'read', arguments: `{"path":"${path}"}` } });
  const attempt = await receive(
    choice({ tool_calls: [whole('x', 'a'), whole('y', 'b')] }),
    choice({}, 'stop'),
  );
  expect(attempt).toMatchObject({
    stopReason: 'tool_use',
    content: [{ input: { path: 'a' } }, { input: { path: 'b' } }],
  });
  expect(Math.min(attempt.usage.input, attempt.usage.output)).toBeGreaterThan(0);
});

test("DeepSeek's cache hits are counted once, and a reply that it gave up on is dropped", async () => {
  const usage = { prompt_tokens: 100, prompt_cache_hit_tokens: 64, completion_tokens: 5 };
  expect(
    await receive({ ...choice({ content: 'Half' }, 'insufficient_system_resource'), usage }),
  ).toMatchObject({
    fault: { class: 'stream' },
    usage: { input: 36, cacheRead: 64, output: 5 },
  });
});

test('each service is sent the fields that it documents', () => {
  const messages = turn({ content: [text('Yes.')] });
  expect(chatRequest(requestTo('https://api.openai.com/v1'))).toHaveProperty('max_completion_tokens');
  expect(chatRequest(requestTo('https://api.deepseek.com', messages))).toMatchObject({
    max_tokens: 8192,
    messages: [{ reasoning_content: '' }, { role: 'user' }],
  });
});
