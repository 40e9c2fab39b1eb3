import { clipMiddle } from '../../../workflows/protocol/text.ts';
import type { Block, Message } from '../../model/types.ts';

/** The conversation as plain text, one piece for each block, with each cut to about `limit` characters. */
export function render(messages: Message[], limit: number): string[] {
  return messages.flatMap(({ role, content }) =>
    content
      .map((block) => renderBlock(block, role))
      .filter((text) => text !== undefined)
      .map((text) => clipMiddle(text, limit, (omitted) => `[${omitted} characters left out]`)),
  );
}

/** The end of the conversation, in at most about `limit` characters. */
export function renderTail(messages: Message[], limit: number): string {
  let room = limit;
  const pieces = render(messages.slice(-40), Math.ceil(limit / 4));
  return pieces.slice(pieces.findLastIndex((piece) => (room -= piece.length) < 0) + 1).join('\n\n');
}

function renderBlock(block: Block, role: Message['role']): string | undefined {
  switch (block.type) {
    case 'text':
      return `[${role}] ${block.text}`;
    case 'tool_use':
      return `[call] ${block.name} ${JSON.stringify(block.input)}`;
    case 'tool_result': {
      const parts = block.content.map((part) => (part.type === 'text' ? part.text : '(an image)'));
      return `[${block.is_error ? 'error' : 'result'}] ${parts.join('\n')}`;
    }
    default:
      return undefined;
  }
}

/** Material for a model to judge, each part in a tag of its name. No part can close its tag, or open another's. */
export function tagged(material: Record<string, string | undefined>): string {
  const ownTag = new RegExp(`<(?=/?(${Object.keys(material).join('|')})>)`, 'gi');
  return Object.entries(material)
    .flatMap(([tag, text]) => (text ? `<${tag}>\n${text.replace(ownTag, '&lt;')}\n</${tag}>` : []))
    .join('\n\n');
}
