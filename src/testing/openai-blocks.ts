// What both of OpenAI's APIs send, in the shape of the Messages API.

import type { Block, ImageBlock, Message, TextBlock, ToolResultBlock } from '../../activities/model/types.ts';
import type { Conversation } from './dialect.ts';

export const DATA_URL = /^data:(image\/(?:jpeg|png|gif|webp));base64,/;

export function textOf(text: string | null | undefined): TextBlock[] {
  return text ? [{ type: 'text', text }] : [];
}

export function imageOf(url: string): ImageBlock {
  const type = DATA_URL.exec(url)?.[1] as ImageBlock['source']['media_type'];
  return { type: 'image', source: { type: 'base64', media_type: type, data: url.replace(DATA_URL, '') } };
}

export function resultOf(id: string, output: string): ToolResultBlock {
  const text = output.replace(/^Error: /, '');
  return { type: 'tool_result', tool_use_id: id, content: textOf(text), is_error: text !== output };
}

/** These servers cache prefixes unasked, which comes to a breakpoint after the prompt and each user turn. */
export function unaskedBreakpoints(system: Block[], messages: Message[]): Conversation['breakpoints'] {
  const lastTurns = messages.filter(({ role }) => role === 'user').slice(-2);
  const prefixes = [system, ...lastTurns.map(({ content }) => content)];
  return new Map(prefixes.flatMap((blocks) => blocks.slice(-1)).map((last) => [last, '5m']));
}
