import * as z from 'zod';
import type { Block, Message } from '../../activities/model/types.ts';
import { inputTokens, totalTokens } from '../../activities/model/usage.ts';
import {
  Refusal,
  deltasOf,
  joinTurns,
  parseOrRefuse,
  type Answer,
  type AnswerBlock,
  type Conversation,
  type Dialect,
} from './dialect.ts';
import { DATA_URL, imageOf, resultOf, textOf, unaskedBreakpoints } from './openai-blocks.ts';
import type { ApiError } from './replies.ts';

const mark = { cache_control: z.object({ type: z.literal('ephemeral') }).optional() };
const textPart = z.strictObject({ type: z.literal('text'), text: z.string(), ...mark });
const part = z.discriminatedUnion('type', [
  textPart,
  z.strictObject({
    type: z.literal('image_url'),
    image_url: z.object({ url: z.string().regex(DATA_URL) }),
    ...mark,
  }),
]);
const words = z.union([
  z.string(),
  z.array(textPart).transform((parts) => parts.map(({ text }) => text).join('')),
]);
const toolCall = z.strictObject({
  id: z.string(),
  type: z.literal('function'),
  function: z.strictObject({ name: z.string(), arguments: z.string() }),
  extra_content: z.object({ google: z.object({ thought_signature: z.string() }) }).optional(),
});
const message = z.discriminatedUnion('role', [
  z.strictObject({ role: z.literal('system'), content: words }),
  z.strictObject({ role: z.literal('user'), content: z.union([z.string(), z.array(part)]) }),
  z.strictObject({ role: z.literal('tool'), tool_call_id: z.string(), content: words }),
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
  tools: z.array(tool).min(1).max(128).optional(),
  max_tokens: z.int().optional(),
});

function parse(body: unknown): Conversation {
  const sent = parseOrRefuse(request, body);
  const { model, messages, tools = [] } = sent;
  checkModel(sent);
  const system = messages.filter(({ role }) => role === 'system').flatMap(blocksOf);
  const turns = messages
    .filter(({ role }) => role !== 'system')
    .map((m): Message => ({ role: m.role === 'assistant' ? m.role : 'user', content: blocksOf(m) }));
  const joined = joinTurns(turns);
  return {
    model,
    tools: tools.map(({ function: { parameters, ...rest } }) => ({ ...rest, input_schema: parameters })),
    system,
    messages: joined,
    breakpoints: unaskedBreakpoints(system, joined),
    settings: '',
    showsThinking: true,
  };
}

const GEMINI = /gemini-3/;
const signatureOf = (callId: string): string => `signed:${callId}`;

function checkModel({ model, tools, max_tokens, messages }: z.infer<typeof request>): void {
  if (/^gpt-(5\.6|6)/.test(model) && tools) {
    throw new Refusal(
      `Function tools are not supported for ${model} in /v1/chat/completions. Use /v1/responses.`,
    );
  }
  if (/^(gpt-[56]|o\d)/.test(model) && max_tokens) {
    throw new Refusal("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.");
  }
  const calls = messages.flatMap((sent) => (sent.role === 'assistant' && sent.tool_calls) || []);
  const isSigned = ({ id, extra_content }: z.infer<typeof toolCall>): boolean =>
    [signatureOf(id), 'skip_thought_signature_validator'].includes(
      extra_content?.google.thought_signature ?? '',
    );
  if (GEMINI.test(model) && !calls.every(isSigned))
    throw new Refusal('Function call is missing a thought_signature.');
}

function blocksOf(sent: z.infer<typeof message>): Block[] {
  switch (sent.role) {
    case 'tool':
      return [resultOf(sent.tool_call_id, sent.content)];
    case 'assistant':
      return [
        ...textOf(sent.content),
        ...(sent.tool_calls ?? []).map(({ id, function: { name, arguments: json } }): Block => {
          return { type: 'tool_use', id, name, input: JSON.parse(json) };
        }),
      ];
    default:
      if (typeof sent.content === 'string') return textOf(sent.content);
      return sent.content.map((item) =>
        item.type === 'text' ? { type: 'text', text: item.text } : imageOf(item.image_url.url),
      );
  }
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
    const signed = GEMINI.test(model) && {
      extra_content: { google: { thought_signature: signatureOf(block.id) } },
    };
    return [
      { id: block.id, type: 'function', function: { name: block.name, arguments: '' }, ...signed },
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
  route: /^\/v1\/chat\/completions$/,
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
