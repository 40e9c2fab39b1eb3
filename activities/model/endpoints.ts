import { UsageError } from '../system/errors.ts';
import type { Environment } from '../system/home.ts';
import { PROVIDER_NAMES, PROVIDERS, type ProviderName } from './providers/index.ts';
import type { Provider } from './providers/provider.ts';
import type { Model, ModelConfig, Place } from './types.ts';

/** Who serves the model `name`, and where. */
export function locate(name: string, config: ModelConfig, env: Environment): Place & Pick<Model, 'provider'> {
  const provider = config.provider ?? (config.baseUrl ? 'anthropic' : providerByName(name, env));
  if (!config.baseUrl) return { provider, ...placeFrom(env, PROVIDERS[provider]) };
  return {
    provider,
    ...PROVIDERS[provider].place(env),
    baseUrl: parseBaseUrl(config.baseUrl, `models.${name}.baseUrl`),
  };
}

/** A gateway serves every maker's models under their own names, so with one a name says nothing. */
function providerByName(name: string, env: Environment): ProviderName {
  if (env.ANTHROPIC_BASE_URL?.trim()) return 'anthropic';
  return PROVIDER_NAMES.find((provider) => PROVIDERS[provider].ownNames?.test(name)) ?? 'anthropic';
}

/** Where `env` says that the provider is. The URL is empty if it has none by default, and `env` names none. */
export function placeFrom(env: Environment, provider: Provider): Place {
  const place = provider.place(env);
  const url = env[provider.urlVariable]?.trim() || place.baseUrl;
  return { ...place, baseUrl: url && parseBaseUrl(url, provider.urlVariable) };
}

/** One spelling for each base URL, so that URLs compare as text. `source` names the setting in an error. */
export function parseBaseUrl(text: string, source: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  // The value is never quoted: it may hold a secret.
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') {
    throw new UsageError(`${source} must be a URL that starts with http:// or https://.`);
  }
  if (url.username || url.password || url.search) {
    throw new UsageError(
      `${source} must not hold a user, a password or a query, because it is stored with the session. ` +
        'Pass the key in its own variable.',
    );
  }
  return url.origin + url.pathname.replace(/\/+$/, '');
}
