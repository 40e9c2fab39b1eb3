import type { Block, Model } from '../model/types.ts';
import { estimateRequest, estimateTokens } from '../model/usage.ts';
import type { Spec } from '../session/spec.ts';
import { messagesOf, type Chain } from '../store/transcript/chain.ts';

/** The API takes 32 MB, and only smaller images once there are more than 20. */
const MAX_IMAGE_BYTES = 24 * 1024 * 1024;
const MAX_IMAGES = 20;

/** The API's own count at the last reply, plus a safe estimate for what is new. */
export function contextTokens({ root, entries }: Chain): number {
  const counted = entries.findLastIndex(({ kind }) => kind === 'reply');
  const last = entries[counted];
  const known = last?.kind === 'reply' ? last.tokens : estimateRequest(root);
  return entries.slice(counted + 1).reduce((sum, { content }) => sum + estimateTokens(content), known);
}

/** The most that can be sent, with room left for the reply. */
export function hardLimit({ window, maxOutput }: Model): number {
  return window - Math.min(maxOutput, Math.ceil(window / 3));
}

/**
 * The token count at which to compact. It rises above `compactAt` when a fresh recap is already near that size,
 * or every step would compact.
 */
export function contextLimit({ settings }: Spec, model: Model, { root }: Chain): number {
  const floor = root.messages.length === 1 ? Math.round(estimateRequest(root) * 1.25) : 0;
  return Math.min(hardLimit(model), Math.max(settings.context.compactAt, floor));
}

/** Whether the chain must be compacted before it is sent. One that the model has not yet answered cannot be. */
export function isFull(chain: Chain, limit: number): boolean {
  const messages = messagesOf(chain);
  if (messages.length === 1) return false;
  const images = messages.flatMap(({ content }) => content.flatMap(imageSizes));
  const imageBytes = images.reduce((sum, size) => sum + size, 0);
  return contextTokens(chain) > limit || images.length > MAX_IMAGES || imageBytes > MAX_IMAGE_BYTES;
}

function imageSizes(block: Block): number[] {
  if (block.type === 'tool_result') return block.content.flatMap(imageSizes);
  return block.type === 'image' ? [block.source.data.length] : [];
}
