import { type Env, baseUrlFrom, parseBaseUrl } from './endpoints.ts';
import type { Model, ModelConfig, Prices } from './types.ts';

type Traits = Pick<Model, 'window' | 'maxOutput' | 'adaptive' | 'prices'>;

function claude(prices: Prices): Traits {
  return { window: 1_000_000, maxOutput: 128_000, adaptive: true, prices };
}

const OPUS = claude({ input: 4, output: 20, cacheRead: 0.2, cacheWrite: 5, cacheWrite1h: 8 });
const SONNET = claude({ input: 2, output: 10, cacheRead: 0.1, cacheWrite: 2.5, cacheWrite1h: 4 });
const HAIKU = claude({
  input: 0.1,
  output: 0.5,
  cacheRead: 0.01,
  cacheWrite: 0.125,
  cacheWrite1h: 0.2,
  longInput: { above: 100_000, factor: 5 },
});

const KNOWN = new Map([
  ['claude-opus-5-6', OPUS],
  ['claude-opus-5-5', OPUS],
  ['claude-sonnet-5-6', SONNET],
  ['claude-sonnet-5-5', SONNET],
  ['claude-haiku-5-5', HAIKU],
]);

/** Limits that nearly every hosted model meets. */
const UNKNOWN: Traits = { window: 128_000, maxOutput: 8_192, adaptive: false };

/** What is known of the model `name`. Its entry in the configuration beats the catalog and the environment. */
export function resolveModel(name: string, configured: Record<string, ModelConfig>, env: Env): Model {
  const config = configured[name] ?? {};
  const traits = KNOWN.get(name) ?? UNKNOWN;
  const provider = config.provider ?? 'anthropic';
  const window = config.window ?? traits.window;
  const prices = config.prices ?? traits.prices;
  return {
    name,
    provider,
    baseUrl: config.baseUrl
      ? parseBaseUrl(config.baseUrl, `models.${name}.baseUrl`)
      : baseUrlFrom(env, provider),
    window,
    // Some servers count the room for the reply against the window, so a small window must not be all reply.
    maxOutput: config.maxOutput ?? Math.min(traits.maxOutput, Math.ceil(window / 4)),
    adaptive: provider === 'anthropic' && traits.adaptive,
    ...(prices && { prices }),
  };
}
