import { UsageError } from '../../system/errors.ts';
import type { Environment } from '../../system/home.ts';
import { messagesApi } from '../apis/messages.ts';
import { effortsUpTo } from '../effort.ts';
import { locate } from '../endpoints.ts';
import { PROVIDERS } from '../providers/index.ts';
import type { Provider } from '../providers/provider.ts';
import type { Model, ModelConfig, Place, Traits } from '../types.ts';
import { claudeTraits } from './claude.ts';
import { otherTraits } from './others.ts';

/** What a name tells of a model. */
export interface Known {
  traits: Partial<Traits>;
  /** The model whose price stands in, if the catalogue lacks this one. */
  pricedAs?: string;
}

/** Limits that nearly every hosted model meets. */
const UNKNOWN = { window: 128_000, maxOutput: 8192 };

/** What is known of the model `name`. Its entry in the configuration beats the catalogue and the environment. */
export async function resolveModel(
  name: string,
  configured: Record<string, ModelConfig>,
  env: Environment,
): Promise<Model> {
  const entry = Object.hasOwn(configured, name) ? { ...configured[name] } : {};
  const { like = name, headers, ...config } = entry;
  const place = locate(name, entry, env);
  const provider: Provider = PROVIDERS[place.provider];
  if (!place.baseUrl) throw new UsageError(`${name} has no URL. ${provider.signInAdvice}`);

  const api = provider.api(place);
  const { efforts = config.thinking ? effortsUpTo('high') : [], ...traits } = (await knownOf(like, place))
    .traits;
  const window = config.window ?? traits.window ?? UNKNOWN.window;
  const isOwnLimit = traits.maxOutput !== undefined && config.window === undefined;
  return {
    name,
    thinking: 'off',
    efforts: config.thinking === 'off' ? [] : efforts,
    // Servers of the Messages API take a cache mark, whatever the model.
    cache: api === messagesApi ? '5m' : 'off',
    maxTools: api.maxTools,
    ...traits,
    window,
    // Some servers count the room for the reply against the window, so a small window must not be all reply.
    maxOutput: Math.min(traits.maxOutput ?? UNKNOWN.maxOutput, isOwnLimit ? Infinity : Math.ceil(window / 4)),
    ...config,
    ...place,
    ...(headers && { hasHeaders: true }),
  };
}

export async function knownOf(name: string, place: Place): Promise<Known> {
  return (await claudeTraits(name)) ?? otherTraits(name, place);
}
