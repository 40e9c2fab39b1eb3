import { baseUrlFrom, ENDPOINTS, type Env } from './endpoints.ts';
import type { Credential, Model } from './types.ts';

/** The keys in `env`, each tied to the base URL that the same environment gives its provider. */
export function credentialsFrom(env: Env): Credential[] {
  const read = (variable: string, provider: Model['provider'], kind: Credential['kind']) => {
    const key = env[variable]?.trim();
    return key ? { baseUrl: baseUrlFrom(env, provider), key, kind } : undefined;
  };
  return [
    read('ANTHROPIC_API_KEY', 'anthropic', 'api-key') ??
      read('ANTHROPIC_AUTH_TOKEN', 'anthropic', 'auth-token'),
    read('OPENAI_API_KEY', 'openai', 'api-key'),
  ].filter((credential) => credential !== undefined);
}

/** The newest key for each base URL, in memory only. */
export class Keyring {
  readonly #byUrl = new Map<string, Credential>();

  /** `mayGrow`: commands bring keys while the worker runs, as they do to the engine's. */
  constructor(readonly mayGrow = false) {}

  add(credentials: readonly Credential[]): void {
    for (const credential of credentials) this.#byUrl.set(credential.baseUrl, credential);
  }

  /** `baseUrl` is spelled as `resolveModel` gives it. */
  for(baseUrl: string): Credential | undefined {
    return this.#byUrl.get(baseUrl);
  }

  all(): Credential[] {
    return [...this.#byUrl.values()];
  }
}

/** Whether the model is certain to need a key. Any other endpoint may be a local server that takes none. */
export function needsKey(model: Model): boolean {
  return model.baseUrl === ENDPOINTS[model.provider].url;
}
