import { resolveModel } from '../../../activities/model/catalog/resolve.ts';
import { keyringOf } from '../../../activities/model/credentials.ts';
import { sendRequest } from '../../../activities/model/send.ts';
import { startScriptedModel } from '../../../src/testing/index.ts';
import { NO_MACHINE_IDENTITY, providerEnvironment } from '../../support/providers.ts';

Object.assign(process.env, NO_MACHINE_IDENTITY);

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

export function requestFor(model, more = {}) {
  const messages = [user(text('Fix it.'))];
  return { model, system: 'You fix code.', tools: TOOLS, messages, session: 'one', purpose: 'step', ...more };
}

export function sendTo(model, request = {}, { credential, headers, ...watcher } = {}) {
  const quiet = { signal: new AbortController().signal, onUsage() {}, onDelta() {} };
  return sendRequest(requestFor(model, request), { credential, headers }, { ...quiet, ...watcher });
}

const servers = [];
afterEach(() => Promise.all(servers.splice(0).map((server) => server.close())));

const NAMES = {
  bedrock: 'global.anthropic.claude-opus-5-6',
  openai: 'qwen3',
  'openai-responses': 'gpt-5.6',
};

/**
 * Starts a scripted model for one test, with a `send` that reaches it as a user's variables say, through the real
 * provider and SDK. `env` changes those variables.
 */
export async function connect(
  provider,
  script,
  { name = NAMES[provider] ?? 'claude-opus-5-6', env: more, ...options } = {},
) {
  const server = await startScriptedModel({ script, apiKey: KEY, ...options });
  servers.push(server);
  const env = { ...(await providerEnvironment(provider, server.url, KEY)), ...more };
  const model = await resolveModel(name, { [name]: { provider } }, env);
  const credential = keyringOf(env).for(model);
  const send = (request = {}, access = {}) => sendTo(model, request, { credential, ...access });
  return { ...server, model, credential, send };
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
