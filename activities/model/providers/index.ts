import { anthropic } from './anthropic.ts';
import { bedrock } from './bedrock.ts';
import { foundry } from './foundry.ts';
import { openaiResponses } from './openai-responses.ts';
import { openai } from './openai.ts';
import type { Provider } from './provider.ts';
import { vertex } from './vertex.ts';

/** A new provider is one file and one line here. */
export const PROVIDERS = {
  anthropic,
  bedrock,
  vertex,
  foundry,
  openai,
  'openai-responses': openaiResponses,
} satisfies Record<string, Provider>;

export type ProviderName = keyof typeof PROVIDERS;

export const PROVIDER_NAMES = Object.keys(PROVIDERS) as ProviderName[];
