import * as z from 'zod';
import type { Message } from '../../activities/model/types.ts';
import { inputTokens, totalTokens } from '../../activities/model/usage.ts';
import { effort } from '../../workflows/protocol/options.ts';
import { chatApi } from './chat-api.ts';
import {
  deltasOf,
  joinTurns,
  namedEvent,
  parseOrRefuse,
  Refusal,
  type Answer,
  type AnswerBlock,
  type Conversation,
  type Dialect,
} from './dialect.ts';
import { DATA_URL, imageOf, resultOf, textOf, unaskedBreakpoints } from './openai-blocks.ts';
const userPart = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('input_text'), text: z.string() }),
  z.strictObject({
    type: z.literal('input_image'),
    image_url: z.string().regex(DATA_URL),
    detail: z.literal('auto'),
  }),
]);
// Strict, so that an item's `id` is refused: nothing is stored that it could name.
const item = z.union([
  z.strictObject({ type: z.literal('message'), role: z.literal('user'), content: z.array(userPart) }),
  z.strictObject({
    type: z.literal('message'),
    role: z.literal('assistant'),
    content: z.array(z.strictObject({ type: z.literal('output_text'), text: z.string() })),
    phase: z.enum(['commentary', 'final_answer']).optional(),
  }),
  z.strictObject({
    type: z.literal('reasoning'),
    summary: z.array(z.strictObject({ type: z.literal('summary_text'), text: z.string() })),
    encrypted_content: z.string(),
  }),
  z.strictObject({
    type: z.literal('function_call'),
    call_id: z.string().max(64),
    name: z.string(),
    arguments: z.string(),
  }),
  z.strictObject({ type: z.literal('function_call_output'), call_id: z.string(), output: z.string() }),
]);
const tool = z.strictObject({
  type: z.literal('function'),
  name: z.string().max(64),
  description: z.string().default(''),
  parameters: z.looseObject({ type: z.literal('object') }),
  strict: z.literal(false, 'a strict tool must require every property'),
});
const request = z.strictObject({
  model: z.string(),
  max_output_tokens: z.int().min(16).optional(),
  stream: z.literal(true, 'the scripted model only streams'),
  store: z.literal(false, 'the scripted model stores nothing'),
  include: z.array(z.literal('reasoning.encrypted_content')).default([]),
  reasoning: z.strictObject({ effort }).optional(),
  prompt_cache_key: z.string().max(64).optional(),
  instructions: z.string().optional(),
  input: z.array(item),
  tools: z.array(tool).max(128).default([]),
  tool_choice: z.enum(['auto', 'none']).optional(),
});

function parse(body: unknown): Conversation {
  const { model, instructions, input, tools, include, reasoning } = parseOrRefuse(request, body);
  if (model.startsWith('gpt-4') && (reasoning || include.length > 0))
    throw new Refusal('Reasoning is not supported with this model.');
  const [system, messages] = [textOf(instructions), joinTurns(input.map(turnOf))];
  if (messages.some(({ content }) => content.at(-1)?.type === 'thinking')) {
    throw new Refusal("Item of type 'reasoning' was provided without its required following item.");
  }
  return {
    model,
    tools: tools.map(({ name, description, parameters }) => ({
      name,
      description,
      input_schema: parameters,
    })),
    system,
    messages,
    breakpoints: unaskedBreakpoints(system, messages),
    settings: reasoning?.effort ?? '',
    showsThinking: true,
    hidesSignatures: include.length === 0,
  };
}

function turnOf(sent: z.infer<typeof item>): Message {
  switch (sent.type) {
    case 'message':
      return {
        role: sent.role,
        content: sent.content.map((part) =>
          'text' in part ? { type: 'text', text: part.text } : imageOf(part.image_url),
        ),
      };
    case 'reasoning': {
      const thinking = sent.summary.map(({ text }) => text).join('');
      return {
        role: 'assistant',
        content: [{ type: 'thinking', thinking, signature: sent.encrypted_content }],
      };
    }
    case 'function_call':
      return {
        role: 'assistant',
        content: [{ type: 'tool_use', id: sent.call_id, name: sent.name, input: JSON.parse(sent.arguments) }],
      };
    case 'function_call_output':
      return { role: 'user', content: [resultOf(sent.call_id, sent.output)] };
  }
}

const INCOMPLETE: Record<string, string> = {
  max_tokens: 'max_output_tokens',
  model_context_window_exceeded: 'max_output_tokens',
  refusal: 'content_filter',
};

function events({ id, model, blocks, stopReason, usage }: Answer): string[] {
  const phase = stopReason === 'tool_use' ? 'commentary' : 'final_answer';
  const spelled = blocks.map((block, at) => spell(block, `${id}_${at}`, phase));
  const reason = INCOMPLETE[stopReason];
  const status = reason ? 'incomplete' : 'completed';
  const response = { id, object: 'response', model };
  return [
    namedEvent('response.created', { response: { ...response, status: 'in_progress', output: [] } }),
    ...spelled.flatMap(({ item, kind, text }, output_index) => [
      ...deltasOf(text).map((delta) => namedEvent(`response.${kind}.delta`, { output_index, delta })),
      namedEvent('response.output_item.done', { output_index, item }),
    ]),
    namedEvent(`response.${status}`, {
      response: {
        ...response,
        status,
        incomplete_details: reason ? { reason } : null,
        output: spelled.map(({ item }) => item),
        usage: {
          input_tokens: inputTokens(usage),
          input_tokens_details: { cached_tokens: usage.cacheRead, cache_write_tokens: usage.cacheWrite },
          output_tokens: usage.output,
          total_tokens: totalTokens(usage),
        },
      },
    }),
  ];
}

function spell(block: AnswerBlock, id: string, phase: string): { item: object; kind: string; text: string } {
  switch (block.type) {
    case 'text': {
      const content = [{ type: 'output_text', text: block.text, annotations: [] }];
      return {
        item: { id, type: 'message', role: 'assistant', phase, content },
        kind: 'output_text',
        text: block.text,
      };
    }
    case 'thinking': {
      const summary = block.thinking ? [{ type: 'summary_text', text: block.thinking }] : [];
      const item = { id, type: 'reasoning', summary, encrypted_content: block.signature || null };
      return { item, kind: 'reasoning_summary_text', text: block.thinking };
    }
    case 'tool_use': {
      const item = { id, type: 'function_call', call_id: block.id, name: block.name, arguments: block.json };
      return { item, kind: 'function_call_arguments', text: block.json };
    }
  }
}

export const responsesApi: Dialect = {
  ...chatApi,
  name: 'openai-responses',
  route: /^\/v1\/responses$/,
  parse,
  events,
  errorEvent: ({ status, message }) =>
    namedEvent('response.failed', {
      response: {
        status: 'failed',
        error: { code: status === 429 ? 'rate_limit_exceeded' : 'server_error', message },
      },
    }),
  tooLong: () =>
    new Refusal('Your input exceeds the context window of this model.', 400, 'context_length_exceeded'),
};
