import { wellFormedJson } from './json.ts';
import type { Block, StopReason, TextBlock, ThinkingBlock } from './types.ts';

/** A call whose input is still the text that was streamed. */
export interface DraftCall {
  type: 'tool_use';
  id: string;
  name: string;
  json: string;
}

export type DraftBlock = TextBlock | ThinkingBlock | DraftCall;

/** A reply as the endpoint gave it. */
export interface Draft {
  blocks: DraftBlock[];
  stopReason: string;
}

/** Stop reasons that can cut a reply off in the middle of a tool call. */
const CUT_SHORT: StopReason[] = [
  'max_tokens',
  'model_context_window_exceeded',
  'refusal',
  'schema_enforcement_failed',
];

/**
 * Makes a draft safe to store and send back. A call that was cut off is left out, so that it can never run.
 * Throws if a call is malformed in a reply that was not cut off.
 */
export function finishReply({ blocks, stopReason }: Draft): { content: Block[]; stopReason: StopReason } {
  const cutBy = CUT_SHORT.find((reason) => reason === stopReason);
  const content = blocks.flatMap((block): Block[] => {
    if (block.type === 'text') return block.text.trim() ? [block] : [];
    if (block.type !== 'tool_use') return [block];
    // A call with no arguments streams no JSON, and neither does one that was cut at its very start.
    const input = parseObject(block.json || (cutBy ? '' : '{}'));
    if (input) return [{ type: 'tool_use', id: block.id, name: block.name, input }];
    if (cutBy) return [];
    throw new Error(`the input of a call to ${block.name} is not a JSON object`);
  });
  return {
    content: JSON.parse(wellFormedJson(JSON.stringify(content))) as Block[],
    stopReason: cutBy ?? ordinaryReason(stopReason, content),
  };
}

/** Servers differ in what they say after a call, and new reasons appear, so the content decides. */
function ordinaryReason(reason: string, content: Block[]): StopReason {
  if (content.some(({ type }) => type === 'tool_use')) return 'tool_use';
  return reason === 'pause_turn' || reason === 'stop_sequence' ? reason : 'end_turn';
}

function parseObject(json: string): object | undefined {
  try {
    const value: unknown = JSON.parse(json);
    return typeof value === 'object' && value !== null && !Array.isArray(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
