import { createHash, randomUUID } from 'node:crypto';
import { INVALID_JSON, isObject, parseJson, parseLeniently, wellFormedJson } from './json.ts';
import type { Block, ModelRequest, OpaqueBlock, StopReason, TextBlock, ThinkingBlock } from './types.ts';

/** A call whose input is still the text that was streamed. */
export interface DraftCall {
  type: 'tool_use';
  id: string;
  name: string;
  json: string;
}

export type DraftBlock = TextBlock | ThinkingBlock | OpaqueBlock | DraftCall;

/** A reply as the endpoint gave it. */
export interface Draft {
  blocks: DraftBlock[];
  stopReason: string;
  refusal?: string;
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
 * One that is malformed beyond repair is kept as text, for the model to be told.
 */
export function finishReply({ blocks, stopReason, refusal }: Draft): {
  content: Block[];
  stopReason: StopReason;
  refusal?: string;
} {
  const cutBy = CUT_SHORT.find((reason) => reason === stopReason);
  const content = blocks.flatMap((block): Block[] => {
    if (block.type === 'text') return block.text.trim() ? [block] : [];
    if (block.type !== 'tool_use') return [block];
    const { id, name, json } = block;
    // A call with no arguments streams no JSON, and neither does one that was cut at its very start.
    const input = cutBy ? parseJson(json) : (parseLeniently(json.trim() || '{}') ?? { [INVALID_JSON]: json });
    return isObject(input) ? [{ type: 'tool_use', id, name: plainName(name), input }] : [];
  });
  return {
    content: JSON.parse(wellFormedJson(JSON.stringify(content))) as Block[],
    stopReason: cutBy ?? ordinaryReason(stopReason, content),
    ...(refusal && { refusal }),
  };
}

/** Whether only the model that wrote the block can take it back. */
export function isReasoning({ type }: Block): boolean {
  return type === 'thinking' || type === 'redacted_thinking' || type === 'opaque';
}

/**
 * Gives each call of a reply its id. The server's own is kept, since it may carry a signature, unless there is
 * none or the conversation has it already.
 */
export function callIds({ messages }: ModelRequest): (serverId?: string | null) => string {
  const blocks = messages.flatMap(({ content }) => content);
  const taken = new Set(blocks.flatMap((block) => (block.type === 'tool_use' ? block.id : [])));
  return (serverId) => {
    const id = serverId && !taken.has(serverId) ? serverId : portableId(randomUUID());
    taken.add(id);
    return id;
  };
}

/** An id that every server takes. Mistral is the strictest: nine letters or digits. */
export function portableId(id: string): string {
  return createHash('sha256').update(id).digest('base64').replace(/[+/]/g, '').slice(0, 9);
}

/** A made-up name goes back with the conversation, and must not get that refused. */
function plainName(name: string): string {
  return name.replace(/[^\w-]/g, '_').slice(0, 64) || 'unnamed';
}

/** Servers differ in what they say after a call, and new reasons appear, so the content decides. */
function ordinaryReason(reason: string, content: Block[]): StopReason {
  if (content.some(({ type }) => type === 'tool_use')) return 'tool_use';
  return reason === 'pause_turn' || reason === 'stop_sequence' ? reason : 'end_turn';
}
