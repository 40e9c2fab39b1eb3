import type { z } from 'zod';
import type { Block, Message, ToolSchema, Usage } from '../../activities/model/types.ts';
import type { ApiError } from './replies.ts';

export type Ttl = '5m' | '1h';

/** A request to either API, in one shape. */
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
  usage: Usage;
}

/** How one API spells requests, streams and errors. */
export interface Dialect {
  name: 'anthropic' | 'openai';
  /** Throws a `Refusal` if the body is malformed. */
  parse(body: unknown): Conversation;
  /** The server-sent events of a whole reply. */
  events(answer: Answer): string[];
  ping: string;
  errorBody(error: ApiError): unknown;
  errorEvent(error: ApiError): string;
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
