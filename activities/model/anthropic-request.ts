import type Anthropic from '@anthropic-ai/sdk';
import type { Block, ModelRequest } from './types.ts';

export function messagesRequest(request: ModelRequest): Anthropic.MessageCreateParamsStreaming {
  const { model, effort, system, tools, messages, textOnly } = request;
  // A build or an approval often outlasts the default five minutes, and one miss on a long context costs more
  // than the dearer writes do. Other makers' endpoints may not know `ttl`.
  const cache_control: Anthropic.CacheControlEphemeral = {
    type: 'ephemeral',
    ...(model.adaptive && { ttl: '1h' }),
  };
  const marked = breakpoints(request);
  return {
    model: model.name,
    max_tokens: model.maxOutput,
    stream: true,
    // This breakpoint covers the tools too, and is the one that sessions share.
    ...(system.trim() && { system: [{ type: 'text', text: system, cache_control }] }),
    ...(tools.length > 0 && {
      // Without eager streaming, a long `write` is minutes of pings, which look like a stall.
      tools: tools.map((tool) => (model.adaptive ? { ...tool, eager_input_streaming: true } : tool)),
      ...(textOnly && { tool_choice: { type: 'none' } }),
    }),
    messages: messages.map(({ role, content }, index) => {
      const last = marked.includes(index) ? content.findLastIndex(isCacheable) : -1;
      const blocks = content.map((block, at) => (at === last ? { ...block, cache_control } : block));
      // The SDK's types say which blocks each role may hold; the transcript's do not.
      return { role, content: blocks };
    }),
    ...(model.adaptive && {
      thinking: { type: 'adaptive', display: 'summarized' },
      ...(effort && { output_config: { effort } }),
    }),
  };
}

/**
 * The messages that end in a breakpoint. The cache looks back only 20 blocks from each, and one step can add
 * more, so the place where the previous request ended is marked again. What no later request will read is
 * not written.
 */
function breakpoints({ messages, purpose, textOnly }: ModelRequest): number[] {
  const previousEnd = messages.findLastIndex(({ role }) => role === 'assistant') - 1;
  if (purpose === 'step' || purpose === 'plan') return [previousEnd, messages.length - 1];
  // Changing `tool_choice` invalidates the cached messages, so a `textOnly` request has no cache to read.
  return textOnly ? [] : [previousEnd];
}

function isCacheable({ type }: Block): boolean {
  return type !== 'thinking' && type !== 'redacted_thinking';
}
