// What both of OpenAI's APIs need of a turn.

import type { Block } from '../types.ts';

export interface UserTurn {
  /** Neither API can mark a result as an error, so the text says it. */
  results: { id: string; text: string }[];
  /** As data URLs, those of the results too. */
  images: string[];
  text: string;
}

export function splitUserTurn(blocks: Block[]): UserTurn {
  const results = blocks.filter((block) => block.type === 'tool_result');
  return {
    results: results.map(({ tool_use_id, content, is_error }) => ({
      id: tool_use_id,
      text: (is_error ? 'Error: ' : '') + textOf(content),
    })),
    images: [...results.flatMap(({ content }) => content), ...blocks]
      .filter((block) => block.type === 'image')
      .map(({ source }) => `data:${source.media_type};base64,${source.data}`),
    text: textOf(blocks),
  };
}

export function textOf(blocks: Block[]): string {
  return blocks.flatMap((block) => (block.type === 'text' ? block.text : [])).join('\n\n');
}
