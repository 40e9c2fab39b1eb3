import { z } from 'zod';
import type { Block, ToolSchema, Usage } from '../../activities/model/types.ts';
import { effort } from '../../workflows/protocol/options.ts';
import {
  type Answer,
  type AnswerBlock,
  type Conversation,
  type Dialect,
  Refusal,
  type Ttl,
  deltasOf,
  joinTurns,
  parseOrRefuse,
} from './dialect.ts';
import type { ApiError } from './replies.ts';

const cacheControl = z.strictObject({
  type: z.literal('ephemeral'),
  ttl: z.enum(['5m', '1h']).default('5m'),
});
const cacheable = z.strictObject({ cache_control: cacheControl.optional() });

/** A list of blocks, for which a string may stand. */
function blocksOf<T extends z.ZodType>(block: T) {
  return z.preprocess(
    (value) => (typeof value === 'string' ? [{ type: 'text', text: value }] : value),
    z.array(block),
  );
}

const text = cacheable.extend({ type: z.literal('text'), text: z.string() });
const image = cacheable.extend({
  type: z.literal('image'),
  source: z.strictObject({
    type: z.literal('base64'),
    media_type: z.enum(['image/jpeg', 'image/png', 'image/gif', 'image/webp']),
    data: z.string(),
  }),
});
const block = z.discriminatedUnion('type', [
  text,
  image,
  cacheable.extend({
    type: z.literal('tool_use'),
    id: z.string().regex(/^[\w-]+$/),
    name: z.string(),
    input: z.record(z.string(), z.unknown()),
  }),
  cacheable.extend({
    type: z.literal('tool_result'),
    tool_use_id: z.string(),
    content: blocksOf(z.discriminatedUnion('type', [text, image])).default([]),
    is_error: z.boolean().optional(),
  }),
  z.strictObject({ type: z.literal('thinking'), thinking: z.string(), signature: z.string() }),
  z.strictObject({ type: z.literal('redacted_thinking'), data: z.string() }),
]);

// Strict, so that `temperature`, `top_p` and `top_k` are refused along with every other unknown field.
const request = z.strictObject({
  model: z.string(),
  max_tokens: z.int().min(1).max(128_000),
  stream: z.literal(true, 'the scripted model only streams'),
  system: blocksOf(text).default([]),
  messages: z.array(z.strictObject({ role: z.enum(['user', 'assistant']), content: blocksOf(block) })),
  tools: z
    .array(
      cacheable.extend({
        name: z.string(),
        description: z.string().default(''),
        input_schema: z.looseObject({ type: z.literal('object') }),
        eager_input_streaming: z.boolean().optional(),
      }),
    )
    .default([]),
  tool_choice: z.object({ type: z.enum(['auto', 'none'], 'forced tool use is not supported') }).optional(),
  thinking: z
    .strictObject({ type: z.literal('adaptive'), display: z.enum(['summarized', 'omitted']).optional() })
    .optional(),
  output_config: z.strictObject({ effort: effort.optional() }).optional(),
});

function parse(body: unknown): Conversation {
  const { model, tools, system, messages, tool_choice, thinking, output_config } = parseOrRefuse(
    request,
    body,
  );
  const breakpoints = new Map<ToolSchema | Block, Ttl>();
  for (const part of [...tools, ...system, ...messages.flatMap((message) => message.content)]) {
    if (!('cache_control' in part) || !part.cache_control) continue;
    breakpoints.set(part, part.cache_control.ttl);
    // Moving a breakpoint changes neither what is cached nor what a signature covers.
    delete part.cache_control;
  }
  return {
    model,
    tools,
    system,
    messages: joinTurns(messages),
    breakpoints,
    settings: JSON.stringify([tool_choice?.type ?? 'auto', thinking?.type, output_config?.effort]),
    showsThinking: thinking?.display === 'summarized',
  };
}

function event(type: string, fields: object = {}): string {
  return `event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`;
}

function events({ id, model, blocks, stopReason, usage }: Answer): string[] {
  const message = { id, type: 'message', role: 'assistant', model, content: [], stop_reason: null };
  return [
    event('message_start', { message: { ...message, usage: openingUsage(usage) } }),
    ...blocks.flatMap((block, index) => {
      const { start, deltas } = spell(block);
      return [
        event('content_block_start', { index, content_block: start }),
        ...deltas.map((delta) => event('content_block_delta', { index, delta })),
        event('content_block_stop', { index }),
      ];
    }),
    event('message_delta', {
      delta: { stop_reason: stopReason, stop_sequence: null },
      usage: { output_tokens: usage.output },
    }),
    event('message_stop'),
  ];
}

function spell(block: AnswerBlock): { start: object; deltas: object[] } {
  switch (block.type) {
    case 'text':
      return {
        start: { type: 'text', text: '' },
        deltas: deltasOf(block.text).map((text) => ({ type: 'text_delta', text })),
      };
    case 'thinking':
      return {
        start: { type: 'thinking', thinking: '', signature: '' },
        deltas: [
          ...deltasOf(block.thinking).map((thinking) => ({ type: 'thinking_delta', thinking })),
          { type: 'signature_delta', signature: block.signature },
        ],
      };
    case 'tool_use':
      return {
        start: { type: 'tool_use', id: block.id, name: block.name, input: {} },
        deltas: deltasOf(block.json).map((json) => ({ type: 'input_json_delta', partial_json: json })),
      };
  }
}

function openingUsage(usage: Usage): object {
  return {
    input_tokens: usage.input,
    output_tokens: Math.min(1, usage.output),
    cache_read_input_tokens: usage.cacheRead,
    cache_creation_input_tokens: usage.cacheWrite + usage.cacheWrite1h,
    cache_creation: {
      ephemeral_5m_input_tokens: usage.cacheWrite,
      ephemeral_1h_input_tokens: usage.cacheWrite1h,
    },
  };
}

const ERROR_TYPES: Record<number, string> = {
  401: 'authentication_error',
  402: 'billing_error',
  403: 'permission_error',
  404: 'not_found_error',
  413: 'request_too_large',
  429: 'rate_limit_error',
  504: 'timeout_error',
  529: 'overloaded_error',
};

function errorBody({ status, message, code }: ApiError): object {
  const type = ERROR_TYPES[status] ?? (status < 500 ? 'invalid_request_error' : 'api_error');
  return { type: 'error', error: { type, message, ...(code && { details: { error_code: code } }) } };
}

export const messagesApi: Dialect = {
  name: 'anthropic',
  parse,
  events,
  ping: event('ping'),
  errorBody,
  errorEvent: (error) => event('error', errorBody(error)),
  tooLong: (tokens, window) => new Refusal(`prompt is too long: ${tokens} tokens > ${window} maximum`),
};
