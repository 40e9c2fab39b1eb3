import type { Block, Model, ModelRequest, Usage } from './types.ts';

export const NO_USAGE: Usage = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, cacheWrite1h: 0 };

/** Prose takes about 4 bytes a token and code about 3. */
const BYTES_PER_TOKEN = 2.5;
/** The API scales a larger image down until it costs no more than about this. */
const IMAGE_TOKENS = 5_000;
/** The framing around a block. */
const BLOCK_TOKENS = 10;

/** The size of the request, cached or not. */
export function inputTokens(usage: Usage): number {
  return usage.input + usage.cacheRead + usage.cacheWrite + usage.cacheWrite1h;
}

export function totalTokens(usage: Usage): number {
  return inputTokens(usage) + usage.output;
}

/** Dollars for one request, or null when the price is not known. Cache prices default to the input price. */
export function costOf({ prices }: Pick<Model, 'prices'>, usage: Usage): number | null {
  if (!prices) return null;
  const { longInput } = prices;
  const { factor = 1, outputFactor = factor } =
    longInput && inputTokens(usage) > longInput.above ? longInput : {};
  const cacheWrite = prices.cacheWrite ?? prices.input;
  const input =
    usage.input * prices.input +
    usage.cacheRead * (prices.cacheRead ?? prices.input) +
    usage.cacheWrite * cacheWrite +
    usage.cacheWrite1h * (prices.cacheWrite1h ?? cacheWrite);
  return (input * factor + usage.output * prices.output * outputFactor) / 1_000_000;
}

/** A count for content that the API has not counted yet. It errs on the high side for prose and code. */
export function estimateTokens(content: readonly Block[] | string): number {
  if (typeof content === 'string') return Math.ceil(Buffer.byteLength(content) / BYTES_PER_TOKEN);
  return content.reduce((sum, block) => sum + BLOCK_TOKENS + estimateBlock(block), 0);
}

export function estimateRequest({
  system,
  tools,
  messages,
}: Pick<ModelRequest, 'system' | 'tools' | 'messages'>): number {
  const prefix = estimateTokens(system + JSON.stringify(tools));
  return messages.reduce((sum, message) => sum + estimateTokens(message.content), prefix);
}

function estimateBlock(block: Block): number {
  switch (block.type) {
    case 'text':
      return estimateTokens(block.text);
    case 'image':
      return IMAGE_TOKENS;
    case 'tool_use':
      return estimateTokens(block.name + JSON.stringify(block.input));
    case 'tool_result':
      return estimateTokens(block.content);
    case 'thinking':
      // The text may be a summary; the signature carries the whole.
      return estimateTokens(block.thinking + block.signature);
    case 'redacted_thinking':
      return estimateTokens(block.data);
    case 'opaque':
      return estimateTokens(JSON.stringify(block.fields));
  }
}
