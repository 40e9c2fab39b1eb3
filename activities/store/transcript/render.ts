import { clip, clipMiddle } from '../../../workflows/protocol/text.ts';
import type { Message, ToolUseBlock } from '../../model/types.ts';
import { callsIn } from './chain.ts';

/** How much of a call labels its result. */
const LABEL_CHARACTERS = 100;
const TAIL_MESSAGES = 40;

/** The conversation as plain text, one piece for each block, with each cut to about `limit` characters. */
export function render(messages: Message[], limit: number): string[] {
  return messages.flatMap((message, index) => renderMessage(message, messages[index - 1], limit));
}

/** The end of the conversation, in at most about `limit` characters. */
export function renderTail(messages: Message[], limit: number): string {
  let room = limit;
  const pieces = messages
    .slice(-TAIL_MESSAGES)
    .flatMap((message, index, tail) =>
      renderMessage(message, messages.at(index - tail.length - 1), Math.ceil(limit / 4)),
    );
  return pieces.slice(pieces.findLastIndex((piece) => (room -= piece.length) < 0) + 1).join('\n\n');
}

/** A result answers a call of the message before it. Some servers use the same ids in every reply. */
function renderMessage({ role, content }: Message, previous: Message | undefined, limit: number): string[] {
  const calls = new Map(callsIn(previous?.content ?? []).map((call) => [call.id, call]));
  const cut = (text: string): string =>
    clipMiddle(text, limit, (omitted) => `[${omitted} characters left out]`);
  return content.flatMap((block) => {
    switch (block.type) {
      case 'text':
        return cut(`[${role}] ${block.text}`);
      case 'tool_use':
        return cut(`[call] ${renderCall(block)}`);
      case 'tool_result': {
        const call = calls.get(block.tool_use_id);
        const label = call ? ` of ${clip(renderCall(call), LABEL_CHARACTERS)}` : '';
        const parts = block.content.map((part) => (part.type === 'text' ? part.text : '(an image)'));
        return `[${block.is_error ? 'error' : 'result'}${label}] ${cut(parts.join('\n'))}`;
      }
      default:
        return [];
    }
  });
}

function renderCall({ name, input }: ToolUseBlock): string {
  return `${name} ${JSON.stringify(input)}`;
}

/** Material for a model to judge, each part in a tag of its name. No part can close its tag, or open another's. */
export function tagged(material: Record<string, string | undefined>): string {
  const ownTag = new RegExp(`<(?=/?(${Object.keys(material).join('|')})>)`, 'gi');
  return Object.entries(material)
    .flatMap(([tag, text]) => (text ? `<${tag}>\n${text.replace(ownTag, '&lt;')}\n</${tag}>` : []))
    .join('\n\n');
}
