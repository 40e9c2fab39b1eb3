import type OpenAI from 'openai';
import { effortFor } from '../effort.ts';
import type { Block, Model, ModelRequest } from '../types.ts';
import { breakpoints, cacheMark } from './messages-request.ts';
import { opaqueFields } from './opaque.ts';
import { splitUserTurn, textOf } from './turns.ts';

type ChatMessage = OpenAI.ChatCompletionMessageParam;

/** Where servers put a model's reasoning: DeepSeek in the first, vLLM and Ollama in the second. */
export const REASONING_FIELDS = ['reasoning_content', 'reasoning'] as const;

/** What Gemini takes in place of the signature of a call that it did not make, or whose signature was dropped. */
const UNSIGNED = { extra_content: { google: { thought_signature: 'skip_thought_signature_validator' } } };

export function chatRequest(request: ModelRequest): OpenAI.ChatCompletionCreateParamsStreaming {
  const { model, system, tools, messages, textOnly } = request;
  // OpenAI's reasoning models refuse the older name, and it is the only one that Ollama and DeepSeek document.
  const isOpenAi =
    model.thinking === 'reasoning' || /\.(openai|azure)\.com$/.test(new URL(model.baseUrl).hostname);
  const effort = effortFor(model, request.effort);
  const marked = breakpoints(request);
  return {
    model: model.name,
    [isOpenAi ? 'max_completion_tokens' : 'max_tokens']: model.maxOutput,
    ...(effort && { reasoning_effort: effort }),
    stream: true,
    stream_options: { include_usage: true },
    messages: [
      ...(system.trim() ? markLast([{ role: 'system', content: system }], model) : []),
      ...messages.flatMap(({ role, content }, index) => {
        if (role === 'assistant') return assistantMessage(content, model);
        return marked.includes(index) ? markLast(userMessages(content), model) : userMessages(content);
      }),
    ],
    ...(tools.length > 0 && {
      tools: tools.map(({ name, description, input_schema }) => ({
        type: 'function',
        function: { name, description, parameters: input_schema },
      })),
      ...(textOnly && { tool_choice: 'none' }),
    }),
  };
}

/** Behind OpenRouter or LiteLLM, Claude caches only up to a part that is marked. */
function markLast(messages: ChatMessage[], model: Model): ChatMessage[] {
  const last = messages.at(-1);
  if (model.cache === 'off' || !last?.content) return messages;
  const parts: object[] =
    typeof last.content === 'string' ? [{ type: 'text', text: last.content }] : last.content;
  const content = parts.with(-1, { ...parts.at(-1), ...cacheMark(model) });
  return messages.with(-1, { ...last, content } as ChatMessage);
}

/** A tool message holds only text, so the images of results follow in a user message. */
function userMessages(blocks: Block[]): ChatMessage[] {
  const { results, images, text } = splitUserTurn(blocks);
  const messages = results.map(({ id, text }): ChatMessage => ({
    role: 'tool',
    tool_call_id: id,
    content: text,
  }));
  if (images.length > 0) {
    const pictures = images.map((url) => ({ type: 'image_url', image_url: { url } }) as const);
    messages.push({
      role: 'user',
      content: [...pictures, ...(text ? [{ type: 'text', text } as const] : [])],
    });
  } else if (text) {
    messages.push({ role: 'user', content: text });
  }
  return messages;
}

function assistantMessage(blocks: Block[], model: Model): ChatMessage {
  const calls = blocks.filter((block) => block.type === 'tool_use');
  // Reasoning goes back in the field that it came in, whose name stands in for a signature.
  const reasoning = blocks
    .filter((block) => block.type === 'thinking')
    .filter(({ signature }) => REASONING_FIELDS.some((field) => field === signature))
    .map(({ signature, thinking }) => [signature, thinking] as const);
  const lacksSignature = /gemini/i.test(model.name) && !blocks.some(({ type }) => type === 'opaque');
  return {
    role: 'assistant',
    content: textOf(blocks),
    // DeepSeek wants the field in every turn, also in one whose reasoning a compaction has dropped.
    ...(new URL(model.baseUrl).hostname === 'api.deepseek.com' && { reasoning_content: '' }),
    ...Object.fromEntries(reasoning),
    ...opaqueFields(blocks, 'message'),
    ...(calls.length > 0 && {
      tool_calls: calls.map(({ id, name, input }) => ({
        id,
        type: 'function',
        function: { name, arguments: JSON.stringify(input) },
        ...(lacksSignature ? UNSIGNED : opaqueFields(blocks, `call ${id}`)),
      })),
    }),
  };
}
