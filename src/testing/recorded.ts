import type { IncomingHttpHeaders } from 'node:http';
import type { Block, Message, Usage } from '../../activities/model/types.ts';
import { NO_USAGE } from '../../activities/model/usage.ts';
import type { Conversation, Dialect } from './dialect.ts';

export interface ToolResult {
  text: string;
  isError: boolean;
}

/** What a request held, in the same shape for every API. */
interface Content {
  /** The JSON as it was sent. */
  body: Record<string, unknown>;
  system: string;
  /** The names of the tools on offer. */
  tools: string[];
  /** In the shape of the Messages API, with neighbouring messages of one role joined. */
  messages: Message[];
  /** The tool results in the last message. */
  results: ToolResult[];
  /** The text of the last user message, without its tool results. */
  lastUserText: string;
  /** The system prompt and every text, call and result. */
  text: string;
}

/** One request, as a script sees it and as a test finds it afterwards. */
export interface RecordedRequest extends Content {
  api: Dialect['name'];
  session: string;
  purpose: string;
  headers: IncomingHttpHeaders;
  model: string;
  /** How many assistant turns the conversation holds. */
  turns: number;
  /** The HTTP status, once it is sent. */
  status?: number;
  /** Why the request was refused: it broke a rule, or the script threw. Scripted faults leave this unset. */
  refusal?: string;
  usage: Usage;
  /** `completed`: the whole reply was sent. `failed`: a refusal or a fault. `hung-up`: the client left first. */
  outcome: 'open' | 'completed' | 'failed' | 'hung-up';
}

export const NO_CONTENT: Content = {
  body: {},
  system: '',
  tools: [],
  messages: [],
  results: [],
  lastUserText: '',
  text: '',
};

export function openRecord(api: Dialect['name'], headers: IncomingHttpHeaders): RecordedRequest {
  return {
    ...NO_CONTENT,
    api,
    session: decodeURIComponent(String(headers['x-belay-session'] ?? '')),
    purpose: String(headers['x-belay-purpose'] ?? 'step'),
    headers,
    model: '',
    turns: 0,
    usage: NO_USAGE,
    outcome: 'open',
  };
}

export function describe({ model, system, tools, messages }: Conversation): Partial<RecordedRequest> {
  const last = messages.findLast(({ role }) => role === 'user')?.content ?? [];
  return {
    model,
    turns: messages.filter(({ role }) => role === 'assistant').length,
    system: textOf(system),
    tools: tools.map(({ name }) => name),
    messages,
    results: last
      .filter((block) => block.type === 'tool_result')
      .map((result) => ({ text: textOf(result.content), isError: result.is_error ?? false })),
    lastUserText: textOf(last.filter((block) => block.type === 'text')),
    text: textOf([...system, ...messages.flatMap(({ content }) => content)]),
  };
}

function textOf(blocks: Block[]): string {
  return blocks
    .flatMap((block) => {
      if (block.type === 'tool_result') return textOf(block.content);
      if (block.type === 'tool_use') return `${block.name} ${JSON.stringify(block.input)}`;
      return block.type === 'text' ? block.text : [];
    })
    .join('\n');
}
