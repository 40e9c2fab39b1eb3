import type { IncomingHttpHeaders } from 'node:http';
import type { z } from 'zod';
import type { Block, Message, ToolSchema, Usage } from '../../activities/model/types.ts';
import type { ApiError } from './replies.ts';

export type Ttl = '5m' | '1h';

/** A request to any of the APIs, in one shape. */
export interface Conversation {
  model: string;
  tools: ToolSchema[];
  system: Block[];
  messages: Message[];
  /** The tools and blocks that end a prefix to be cached. */
  breakpoints: Map<ToolSchema | Block, Ttl>;
  /** The parameters that the cache of the messages depends on. */
  settings: string;
  showsThinking: boolean;
  hidesSignatures?: boolean;
}

export type AnswerBlock =
  | { type: 'thinking'; thinking: string; signature: string }
  | { type: 'text'; text: string }
  | { type: 'tool_use'; id: string; name: string; json: string };

/** A reply, ready to be streamed. */
export interface Answer {
  id: string;
  model: string;
  blocks: AnswerBlock[];
  stopReason: string;
  refusal?: string;
  usage: Usage;
}

export type Piece = string | Uint8Array;

/** How one API spells requests, streams and errors. */
export interface Dialect {
  /** The provider that speaks it. */
  name: 'anthropic' | 'bedrock' | 'vertex' | 'foundry' | 'openai' | 'openai-responses';
  /** Matches its path. A group in it is the model. */
  route: RegExp;
  /** By default, server-sent events. */
  streamType?: string;
  /** By default, a bearer token or `x-api-key`. */
  keyIn?(headers: IncomingHttpHeaders): string | undefined;
  /** Throws a `Refusal` if the body is malformed. */
  parse(body: unknown, modelInPath?: string): Conversation;
  /** The events of a whole reply. */
  events(answer: Answer): Piece[];
  ping: Piece;
  errorBody(error: ApiError): unknown;
  errorEvent(error: ApiError): Piece;
  tooLong(tokens: number, window: number): Refusal;
}

/** A request that the real API would not take. */
export class Refusal extends Error implements ApiError {
  constructor(
    message: string,
    readonly status = 400,
    readonly code?: string,
  ) {
    super(message);
  }
}

export function parseOrRefuse<T>(schema: z.ZodType<T>, body: unknown): T {
  const parsed = schema.safeParse(body);
  if (parsed.success) return parsed.data;
  throw new Refusal(
    parsed.error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`).join('; '),
  );
}

/** Neighbouring messages of one role are one turn. */
export function joinTurns(messages: Message[]): Message[] {
  const turns: Message[] = [];
  for (const { role, content } of messages) {
    const last = turns.at(-1);
    if (last?.role === role) last.content.push(...content);
    else turns.push({ role, content: [...content] });
  }
  return turns;
}

/** `text` as a few deltas. The cuts fall anywhere, also inside a surrogate pair. */
export function deltasOf(text: string): string[] {
  const size = Math.max(16, Math.ceil(text.length / 8));
  return Array.from({ length: Math.ceil(text.length / size) }, (_, i) =>
    text.slice(i * size, (i + 1) * size),
  );
}

export function namedEvent(type: string, fields: object = {}): string {
  return `event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`;
}
