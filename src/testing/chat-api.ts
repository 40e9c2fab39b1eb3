import { z } from 'zod';
import type { Block, ImageBlock, Message, TextBlock } from '../../activities/model/types.ts';
import { inputTokens, totalTokens } from '../../activities/model/usage.ts';
import {
  type Answer,
  type AnswerBlock,
  type Conversation,
  type Dialect,
  Refusal,
  deltasOf,
  joinTurns,
  parseOrRefuse,
} from './dialect.ts';
import type { ApiError } from './replies.ts';

const DATA_URL = /^data:(image\/(?:jpeg|png|gif|webp));base64,/;

const part = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('text'), text: z.string() }),
  z.strictObject({ type: z.literal('image_url'), image_url: z.object({ url: z.string().regex(DATA_URL) }) }),
]);
const toolCall = z.strictObject({
  id: z.string(),
  type: z.literal('function'),
  function: z.strictObject({ name: z.string(), arguments: z.string() }),
});
const message = z.discriminatedUnion('role', [
  z.strictObject({ role: z.literal('system'), content: z.string() }),
  z.strictObject({ role: z.literal('user'), content: z.union([z.string(), z.array(part)]) }),
  z.strictObject({ role: z.literal('tool'), tool_call_id: z.string(), content: z.string() }),
  z.strictObject({
    role: z.literal('assistant'),
    content: z.string().nullish(),
    reasoning_content: z.string().optional(),
    tool_calls: z.array(toolCall).min(1).optional(),
  }),
]);
const tool = z.strictObject({
  type: z.literal('function'),
  function: z.strictObject({
    name: z.string().max(64),
    description: z.string().default(''),
    parameters: z.looseObject({ type: z.literal('object') }),
  }),
});
const request = z.object({
  model: z.string(),
  stream: z.literal(true, 'the scripted model only streams'),
  messages: z.array(message),
  tools: z.array(tool).min(1).optional(),
});

function parse(body: unknown): Conversation {
  const { model, messages, tools = [] } = parseOrRefuse(request, body);
  const system = messages.filter(({ role }) => role === 'system').flatMap(blocksOf);
  const turns = messages
    .filter(({ role }) => role !== 'system')
    .map((m): Message => ({ role: m.role === 'assistant' ? m.role : 'user', content: blocksOf(m) }));
  // These servers cache prefixes unasked, which comes to a breakpoint after the prompt and each user turn.
  const joined = joinTurns(turns);
  const prefixes = [
    system,
    ...joined
      .filter(({ role }) => role === 'user')
      .slice(-2)
      .map((m) => m.content),
  ];
  return {
    model,
    tools: tools.map(({ function: { parameters, ...rest } }) => ({ ...rest, input_schema: parameters })),
    system,
    messages: joined,
    breakpoints: new Map(prefixes.flatMap((blocks) => blocks.slice(-1)).map((last) => [last, '5m'])),
    settings: '',
    showsThinking: true,
  };
}

function blocksOf(sent: z.infer<typeof message>): Block[] {
  switch (sent.role) {
    case 'tool': {
      const text = sent.content.replace(/^Error: /, '');
      const failed = text !== sent.content;
      return [
        { type: 'tool_result', tool_use_id: sent.tool_call_id, content: textOf(text), is_error: failed },
      ];
    }
    case 'assistant':
      return [
        ...textOf(sent.content),
        ...(sent.tool_calls ?? []).map(({ id, function: { name, arguments: json } }): Block => {
          return { type: 'tool_use', id, name, input: JSON.parse(json) };
        }),
      ];
    default:
      if (typeof sent.content === 'string') return textOf(sent.content);
      return sent.content.map((item) => (item.type === 'text' ? item : imageOf(item.image_url.url)));
  }
}

function textOf(text: string | null | undefined): TextBlock[] {
  return text ? [{ type: 'text', text }] : [];
}

function imageOf(url: string): ImageBlock {
  const type = DATA_URL.exec(url)?.[1] as ImageBlock['source']['media_type'];
  return { type: 'image', source: { type: 'base64', media_type: type, data: url.replace(DATA_URL, '') } };
}

const FINISH_REASONS: Record<string, string> = {
  end_turn: 'stop',
  stop_sequence: 'stop',
  tool_use: 'tool_calls',
  max_tokens: 'length',
  model_context_window_exceeded: 'length',
  refusal: 'content_filter',
};

function event(data: unknown): string {
  return `data: ${JSON.stringify(data)}\n\n`;
}

function events({ id, model, blocks, stopReason, usage }: Answer): string[] {
  const chunk = (fields: object) => event({ id, object: 'chat.completion.chunk', model, ...fields });
  const choice = (delta: object, finish: string | null = null) =>
    chunk({ choices: [{ index: 0, delta, finish_reason: finish }] });
  const calls = blocks.filter((block) => block.type === 'tool_use');
  const deltas = (block: AnswerBlock): object[] => {
    if (block.type === 'text') return deltasOf(block.text).map((content) => ({ content }));
    if (block.type === 'thinking')
      return deltasOf(block.thinking).map((text) => ({ reasoning_content: text }));
    return [
      { id: block.id, type: 'function', function: { name: block.name, arguments: '' } },
      ...deltasOf(block.json).map((json) => ({ function: { arguments: json } })),
    ].map((piece) => ({ tool_calls: [{ index: calls.indexOf(block), ...piece }] }));
  };
  return [
    choice({ role: 'assistant', content: '' }),
    ...blocks.flatMap(deltas).map((delta) => choice(delta)),
    choice({}, FINISH_REASONS[stopReason] ?? stopReason) +
      chunk({
        choices: [],
        usage: {
          prompt_tokens: inputTokens(usage),
          completion_tokens: usage.output,
          total_tokens: totalTokens(usage),
          prompt_tokens_details: { cached_tokens: usage.cacheRead },
        },
      }),
    'data: [DONE]\n\n',
  ];
}

function errorBody({ status, message, code }: ApiError): object {
  const type = status < 500 ? 'invalid_request_error' : 'server_error';
  return { error: { message, type, code: code?.includes('spend_limit') ? 'insufficient_quota' : code } };
}

export const chatApi: Dialect = {
  name: 'openai',
  parse,
  events,
  ping: ': keep-alive\n\n',
  errorBody,
  errorEvent: (error) => event(errorBody({ code: String(error.status), ...error })),
  tooLong: (tokens, window) =>
    new Refusal(
      `This model's maximum context length is ${window} tokens, and the messages hold ${tokens}.`,
      400,
      'context_length_exceeded',
    ),
};
