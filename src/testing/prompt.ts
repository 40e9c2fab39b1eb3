import type { Block, ToolSchema } from '../../activities/model/types.ts';
import type { Conversation, Ttl } from './dialect.ts';

const IMAGE_TOKENS = 1_600;

/** One tool or block of a request. */
export interface Part {
  source: ToolSchema | Block;
  section: 'tools' | 'system' | 'user' | 'assistant';
  /** Equal for two parts exactly when the model sees the same. */
  identity: string;
  tokens: number;
  breakpoint: Ttl | undefined;
}

/** A request in the order in which the model reads it: tools, system, messages. */
export function partsOf({ tools, system, messages, breakpoints }: Conversation): Part[] {
  const part = (section: Part['section'], source: Part['source']): Part => ({
    source,
    section,
    identity: section + JSON.stringify(source),
    tokens: tokensOf(source),
    breakpoint: breakpoints.get(source),
  });
  return [
    ...tools.map((tool) => part('tools', tool)),
    ...system.map((block) => part('system', block)),
    ...messages.flatMap(({ role, content }) => content.map((block) => part(role, block))),
  ];
}

/** The scripted model's tokens are four bytes each. */
export function countTokens(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / 4);
}

export function sumTokens(parts: Part[]): number {
  return parts.reduce((sum, { tokens }) => sum + tokens, 0);
}

function tokensOf(source: Part['source']): number {
  if (!('type' in source)) {
    return countTokens(source.name + source.description + JSON.stringify(source.input_schema));
  }
  switch (source.type) {
    case 'text':
      return countTokens(source.text);
    case 'image':
      return IMAGE_TOKENS;
    case 'thinking':
      return countTokens(source.thinking);
    case 'redacted_thinking':
      return countTokens(source.data);
    case 'opaque':
      return 0;
    case 'tool_use':
      return countTokens(source.name + JSON.stringify(source.input));
    case 'tool_result':
      return source.content.reduce((sum, block) => sum + tokensOf(block), 1);
  }
}
