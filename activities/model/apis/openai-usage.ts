import type { Model, Usage } from '../types.ts';

type InputDetails = {
  cached_tokens?: number;
  cache_write_tokens?: number;
  cache_creation_tokens?: number;
} | null;

/** Token counts as chat completions and the Responses API name them, with what other servers add. */
export interface OpenAiCounts {
  prompt_tokens?: number;
  input_tokens?: number;
  completion_tokens?: number;
  output_tokens?: number;
  total_tokens?: number;
  prompt_tokens_details?: InputDetails;
  input_tokens_details?: InputDetails;
  /** DeepSeek's name for cached tokens, and Kimi's. */
  prompt_cache_hit_tokens?: number;
  cached_tokens?: number;
  /** LiteLLM passes on Anthropic's. */
  cache_creation_input_tokens?: number;
}

/** Their input includes what was cached. Counts of zero are those of a server that does not count. */
export function openAiUsage(counts: OpenAiCounts | null | undefined, { cache }: Model): Partial<Usage> {
  const input = counts?.prompt_tokens ?? counts?.input_tokens;
  if (!counts || !input) return {};
  const details = counts.prompt_tokens_details ?? counts.input_tokens_details;
  const cacheRead = details?.cached_tokens ?? counts.prompt_cache_hit_tokens ?? counts.cached_tokens ?? 0;
  const written =
    details?.cache_write_tokens ?? details?.cache_creation_tokens ?? counts.cache_creation_input_tokens ?? 0;
  return {
    input: Math.max(0, input - cacheRead - written),
    cacheRead,
    [cache === '1h' ? 'cacheWrite1h' : 'cacheWrite']: written,
    // Gemini and xAI leave reasoning out of the output, but not out of the total.
    output: Math.max(
      counts.completion_tokens ?? counts.output_tokens ?? 0,
      (counts.total_tokens ?? 0) - input,
    ),
  };
}
