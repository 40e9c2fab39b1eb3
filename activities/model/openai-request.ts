import type OpenAI from 'openai';
import { ENDPOINTS } from './endpoints.ts';
import type { Block, ImageBlock, Model, ModelRequest, ToolResultBlock } from './types.ts';

type ChatMessage = OpenAI.ChatCompletionMessageParam;

/** Where servers put a model's reasoning: DeepSeek in the first, vLLM and Ollama in the second. */
export const REASONING_FIELDS = ['reasoning_content', 'reasoning'] as const;

export function chatRequest(request: ModelRequest): OpenAI.ChatCompletionCreateParamsStreaming {
  const { model, system, tools, messages, textOnly } = request;
  // OpenAI's reasoning models refuse the older name, and it is the only one that Ollama and DeepSeek document.
  const limit = model.baseUrl === ENDPOINTS.openai.url ? 'max_completion_tokens' : 'max_tokens';
  return {
    model: model.name,
    [limit]: model.maxOutput,
    stream: true,
    stream_options: { include_usage: true },
    messages: [
      ...(system.trim() ? [{ role: 'system', content: system } as const] : []),
      ...messages.flatMap(({ role, content }) =>
        role === 'user' ? userMessages(content) : [assistantMessage(content, model)],
      ),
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

/** A tool message holds only text, so the images of results follow in a user message. */
function userMessages(blocks: Block[]): ChatMessage[] {
  const results = blocks.filter((block) => block.type === 'tool_result');
  const images = [...results.flatMap(({ content }) => content), ...blocks].filter((b) => b.type === 'image');
  const text = textOf(blocks);
  const messages = results.map(toolMessage);
  if (images.length > 0) {
    const words = text ? [{ type: 'text', text } as const] : [];
    messages.push({ role: 'user', content: [...images.map(imagePart), ...words] });
  } else if (text) {
    messages.push({ role: 'user', content: text });
  }
  return messages;
}

function toolMessage({ tool_use_id, content, is_error }: ToolResultBlock): ChatMessage {
  return { role: 'tool', tool_call_id: tool_use_id, content: (is_error ? 'Error: ' : '') + textOf(content) };
}

function imagePart({ source }: ImageBlock): OpenAI.ChatCompletionContentPartImage {
  return { type: 'image_url', image_url: { url: `data:${source.media_type};base64,${source.data}` } };
}

function assistantMessage(blocks: Block[], model: Model): ChatMessage {
  const calls = blocks.filter((block) => block.type === 'tool_use');
  // Reasoning goes back in the field that it came in, whose name stands in for a signature.
  const reasoning = blocks
    .filter((block) => block.type === 'thinking')
    .filter(({ signature }) => REASONING_FIELDS.some((field) => field === signature))
    .map(({ signature, thinking }) => [signature, thinking] as const);
  return {
    role: 'assistant',
    content: textOf(blocks),
    // DeepSeek wants the field in every turn, also in one whose reasoning a compaction has dropped.
    ...(new URL(model.baseUrl).hostname === 'api.deepseek.com' && { reasoning_content: '' }),
    ...Object.fromEntries(reasoning),
    ...(calls.length > 0 && {
      tool_calls: calls.map(({ id, name, input }) => ({
        id,
        type: 'function',
        function: { name, arguments: JSON.stringify(input) },
      })),
    }),
  };
}

function textOf(blocks: Block[]): string {
  return blocks.flatMap((block) => (block.type === 'text' ? block.text : [])).join('\n\n');
}
