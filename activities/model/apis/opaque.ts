// The fields that a chat server adds to a reply, such as Gemini's signatures and OpenRouter's reasoning details.

import { isObject } from '../json.ts';
import type { Block, OpaqueBlock } from '../types.ts';

type Fields = Record<string, unknown>;

/** Fields that the reader takes in itself, or that no server wants back. */
const KNOWN =
  /^(role|content|refusal|reasoning(_content)?|tool_calls|function(_call)?|annotations|audio|index|id|type)$/;
/** Servers also add labels, which they refuse to take back. So plain text counts only under such a name. */
const SEALED = /signature|opaque|encrypted/;
/** The fields whose text is streamed in pieces. */
const STREAMED = /^(text|summary|thinking)$/;

/** Adds the opaque fields of one more delta to `fields`. */
export function gatherOpaque(fields: Fields, delta: object): void {
  const opaque = Object.entries(delta).filter(
    ([name, value]) => !KNOWN.test(name) && (typeof value === 'object' || SEALED.test(name)),
  );
  merge(fields, Object.fromEntries(opaque));
}

function merge(whole: Fields, piece: Fields): Fields {
  for (const [name, value] of Object.entries(piece)) {
    if (value === null || name === '__proto__') continue;
    const known = Object.hasOwn(whole, name) ? whole[name] : undefined;
    if (Array.isArray(value)) {
      if (value.length > 0) whole[name] = append(Array.isArray(known) ? known : [], value);
    } else if (isObject(value)) {
      const merged = merge(isObject(known) ? known : {}, value);
      if (Object.keys(merged).length > 0) whole[name] = merged;
    } else if (typeof known === 'string' && typeof value === 'string' && STREAMED.test(name)) {
      // LiteLLM repeats the whole text with the signature.
      whole[name] = piece.signature && value === known ? known : known + value;
    } else if (value !== '' || known === undefined) {
      whole[name] = value;
    }
  }
  return whole;
}

/** A piece continues the last item if that is of its kind, and has not been sealed. */
function append(items: unknown[], pieces: unknown[]): unknown[] {
  for (const piece of pieces) {
    const last = items.at(-1);
    const isOpen = isObject(last) && !last.signature && Object.keys(last).some((name) => STREAMED.test(name));
    if (isOpen && isObject(piece) && last.type === piece.type && last.index === piece.index)
      merge(last, piece);
    else items.push(piece);
  }
  return items;
}

/** The fields that the blocks hold for `owner`. */
export function opaqueFields(blocks: Block[], owner: OpaqueBlock['of']): Fields | undefined {
  return blocks.find((block): block is OpaqueBlock => block.type === 'opaque' && block.of === owner)?.fields;
}
