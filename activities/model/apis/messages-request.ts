import type Anthropic from '@anthropic-ai/sdk';
import type { Effort } from '../../../workflows/protocol/options.ts';
import { effortFor } from '../effort.ts';
import { isReasoning } from '../reply.ts';
import type { Message, Model, ModelRequest } from '../types.ts';

/** The tokens that a model with no adaptive thinking may think for. */
const THINKING_BUDGETS: Record<Effort, number> = {
  low: 2048,
  medium: 8192,
  high: 16_384,
  xhigh: 24_576,
  max: 32_768,
};
const LEAST_BUDGET = 1024;

type Params = Anthropic.MessageCreateParamsStreaming;

export function messagesRequest(request: ModelRequest): Params {
  const { model, system, tools, messages, textOnly } = request;
  const cached = cacheMark(model);
  const marked = breakpoints(request);
  return {
    model: model.name,
    max_tokens: model.maxOutput,
    stream: true,
    // This breakpoint covers the tools too, and is the one that sessions share.
    ...(system.trim() && { system: [{ type: 'text', text: system, ...cached }] }),
    ...(tools.length > 0 && {
      // Without eager streaming, a long `write` is minutes of pings, which look like a stall.
      tools: tools.map((tool) =>
        model.thinking === 'adaptive' ? { ...tool, eager_input_streaming: true } : tool,
      ),
      ...(textOnly && { tool_choice: { type: 'none' } }),
    }),
    messages: messages.map(({ role, content }, index) => {
      const last = marked.includes(index) ? content.findLastIndex((block) => !isReasoning(block)) : -1;
      const blocks = content.map((block, at) => (at === last ? { ...block, ...cached } : block));
      return { role, content: blocks.filter((block) => block.type !== 'opaque') };
    }),
    ...thinking(request),
  };
}

/** What marks the end of a prefix to be cached. */
export function cacheMark({ cache }: Model): { cache_control?: Anthropic.CacheControlEphemeral } {
  return cache === 'off'
    ? {}
    : { cache_control: { type: 'ephemeral', ...(cache === '1h' && { ttl: cache }) } };
}

function thinking({
  model,
  effort: wanted,
  messages,
}: ModelRequest): Pick<Params, 'thinking' | 'output_config'> {
  const effort = effortFor(model, wanted);
  if (model.thinking === 'adaptive') {
    return {
      thinking: { type: 'adaptive', display: 'summarized' },
      ...(effort && { output_config: { effort } }),
    };
  }
  if (model.thinking !== 'budget' || !mayThink(messages)) return {};
  const budget = Math.min(THINKING_BUDGETS[effort ?? 'medium'], Math.floor(model.maxOutput / 2));
  return budget < LEAST_BUDGET ? {} : { thinking: { type: 'enabled', budget_tokens: budget } };
}

/** With a budget, a run of tool calls must have begun with thinking. One from before a restart has lost it. */
function mayThink(messages: Message[]): boolean {
  const asked = messages.findLastIndex(
    ({ role, content }) => role === 'user' && content[0]?.type !== 'tool_result',
  );
  const first = messages[asked + 1]?.content[0];
  return !first || isReasoning(first);
}

/**
 * The messages that end in a breakpoint. The cache looks back only 20 blocks from each, and one step can add
 * more, so the place where the previous request ended is marked again. What no later request will read is
 * not written.
 */
export function breakpoints({ messages, purpose, textOnly }: ModelRequest): number[] {
  const previousEnd = messages.findLastIndex(({ role }) => role === 'assistant') - 1;
  if (purpose === 'step' || purpose === 'plan') return [previousEnd, messages.length - 1];
  // Changing `tool_choice` invalidates the cached messages, so a `textOnly` request has no cache to read.
  return textOnly ? [] : [previousEnd];
}
