import * as z from 'zod';
import type { Block, ToolSchema, Usage } from '../../activities/model/types.ts';
import { effort } from '../../workflows/protocol/options.ts';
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
  type Ttl,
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
        type: z.literal('custom').optional(),
        name: z.string(),
        description: z.string().default(''),
        input_schema: z.looseObject({ type: z.literal('object') }),
        eager_input_streaming: z.boolean().optional(),
      }),
    )
    .default([]),
  tool_choice: z.object({ type: z.enum(['auto', 'none'], 'forced tool use is not supported') }).optional(),
  thinking: z
    .discriminatedUnion('type', [
      z.strictObject({ type: z.literal('adaptive'), display: z.enum(['summarized', 'omitted']).optional() }),
      z.strictObject({ type: z.literal('enabled'), budget_tokens: z.int().min(1024) }),
    ])
    .optional(),
  output_config: z.strictObject({ effort: effort.optional() }).optional(),
});

function parse(body: unknown): Conversation {
  const sent = parseOrRefuse(request, body);
  const { model, tools, system, messages, tool_choice, thinking, output_config } = sent;
  checkModel(sent);
  for (const tool of tools) delete tool.type;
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
    showsThinking: thinking?.type === 'enabled' || thinking?.display === 'summarized',
  };
}

/** The output limits of the models that cannot think adaptively. The first that matches counts. */
const OLDER_MODELS: [RegExp, number][] = [
  [/claude-3[-.]5/, 8192],
  [/claude-3-[a-z]/, 4096],
  [/claude-opus-4(?![-.][5-9]\b)/, 32_000],
  [/claude-(3[-.]7|\w+-4(?![-.][6-9]\b))/, 64_000],
];

function checkModel({ model, max_tokens, thinking, messages }: z.infer<typeof request>): void {
  const limit = OLDER_MODELS.find(([name]) => name.test(model))?.[1];
  if (limit && max_tokens > limit)
    throw new Refusal(`max_tokens: ${max_tokens} > ${limit}, the most for ${model}`);
  if (limit && thinking?.type === 'adaptive')
    throw new Refusal('adaptive thinking is not supported on this model');
  if (thinking?.type !== 'enabled') return;
  if (!limit || limit <= 8192) throw new Refusal('"thinking.type.enabled" is not supported for this model');
  if (thinking.budget_tokens >= max_tokens)
    throw new Refusal('max_tokens must be greater than thinking.budget_tokens');
  const asked = messages.findLastIndex(
    ({ role, content }) => role === 'user' && content[0]?.type !== 'tool_result',
  );
  if (messages[asked + 1]?.content[0]?.type.endsWith('thinking') === false) {
    throw new Refusal('When thinking is enabled, a final assistant message must start with a thinking block');
  }
}

function events({ id, model, blocks, stopReason, refusal, usage }: Answer): string[] {
  const message = { id, type: 'message', role: 'assistant', model, content: [], stop_reason: null };
  return [
    namedEvent('message_start', { message: { ...message, usage: openingUsage(usage) } }),
    ...blocks.flatMap((block, index) => {
      const { start, deltas } = spell(block);
      return [
        namedEvent('content_block_start', { index, content_block: start }),
        ...deltas.map((delta) => namedEvent('content_block_delta', { index, delta })),
        namedEvent('content_block_stop', { index }),
      ];
    }),
    namedEvent('message_delta', {
      delta: {
        stop_reason: stopReason,
        stop_sequence: null,
        stop_details: refusal ? { type: 'refusal', category: null, explanation: refusal } : null,
      },
      usage: { output_tokens: usage.output },
    }),
    namedEvent('message_stop'),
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
  route: /^\/v1\/messages$/,
  parse,
  events,
  ping: namedEvent('ping'),
  errorBody,
  errorEvent: (error) => namedEvent('error', errorBody(error)),
  tooLong: (tokens, window) => new Refusal(`prompt is too long: ${tokens} tokens > ${window} maximum`),
};
