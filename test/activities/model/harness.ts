import { resolveModel } from '../../../activities/model/catalog.ts';
import { sendRequest } from '../../../activities/model/send.ts';
import { startScriptedModel } from '../../../src/testing/index.ts';

export const KEY = 'sk-test-0123456789';
export const TOOLS = [{ name: 'read', description: 'Reads a file.', input_schema: { type: 'object' } }];

export const text = (words) => ({ type: 'text', text: words });
export const user = (...content) => ({ role: 'user', content });

/** The reply as an assistant turn, and a user turn that answers each of its calls. */
export function turn({ content }, output = 'ok') {
  const results = content
    .filter((block) => block.type === 'tool_use')
    .map(({ id }) => ({ type: 'tool_result', tool_use_id: id, content: [text(output)] }));
  return [{ role: 'assistant', content }, results.length > 0 ? user(...results) : user(text('Go on.'))];
}

const servers = [];
afterEach(() => Promise.all(servers.splice(0).map((server) => server.close())));

/** Starts a scripted model for one test, with a `send` that reaches it through the real provider and SDK. */
export async function connect(provider, script, options = {}) {
  const server = await startScriptedModel({ script, apiKey: KEY, ...options });
  servers.push(server);
  const baseUrl = provider === 'openai' ? `${server.url}/v1` : server.url;
  const name = provider === 'openai' ? 'qwen3' : 'claude-opus-5-6';
  const model = resolveModel(name, { [name]: { provider, baseUrl } }, {});
  const send = (request = {}, { credential = { baseUrl, key: KEY, kind: 'api-key' }, ...watcher } = {}) =>
    sendRequest(
      {
        model,
        system: 'You fix code.',
        tools: TOOLS,
        messages: [user(text('Fix it.'))],
        session: 'one',
        purpose: 'step',
        ...request,
      },
      credential ?? undefined,
      { signal: new AbortController().signal, onUsage() {}, onDelta() {}, ...watcher },
    );
  return { ...server, model, send };
}

/** A PNG's header, which is all that its size is read from. */
export function png(width, height) {
  const bytes = Buffer.from('89504e470d0a1a0a0000000d494844520000000000000000080600000000000000', 'hex');
  bytes.writeUInt32BE(width, 16);
  bytes.writeUInt32BE(height, 20);
  return {
    type: 'image',
    source: { type: 'base64', media_type: 'image/png', data: bytes.toString('base64') },
  };
}
