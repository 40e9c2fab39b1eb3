import { splitEnvironment } from '../system/environment.ts';
import type { Environment } from '../system/home.ts';
import { placeFrom } from './endpoints.ts';
import { PROVIDERS } from './providers/index.ts';
import { isOwnHost, type Provider } from './providers/provider.ts';
import type { Credential, Model } from './types.ts';

type Endpoint = Pick<Model, 'provider' | 'baseUrl'>;

/** What `env` holds for each provider, tied to the base URL that the same environment gives it. */
export function credentialsFrom(env: Environment): Credential[] {
  return keyringOf(env).all();
}

export function keyringOf(env: Environment): Keyring {
  const keyring = new Keyring();
  for (const provider of Object.values(PROVIDERS)) {
    const credential = provider.credential(env);
    const baseUrl = credential && placeFrom(env, provider).baseUrl;
    if (baseUrl) keyring.add([{ baseUrl, source: provider.keyVariable, ...credential }]);
  }
  return keyring;
}

/** The newest credential of each provider for each base URL, in memory only. */
export class Keyring {
  readonly #credentials = new Map<string, Credential>();

  /** `mayGrow`: commands bring keys while the worker runs, as they do to the engine's. */
  constructor(readonly mayGrow = false) {}

  add(credentials: readonly Credential[]): void {
    for (const credential of credentials) {
      const slot = `${credential.source} ${credential.baseUrl}`;
      // A shell that names only a URL or a header takes nothing away from one that had the secret.
      const known = this.#credentials.get(slot);
      if (!known || hasSecret(credential) || !hasSecret(known)) this.#credentials.set(slot, credential);
    }
  }

  /** The provider's own, or else another that was set for this URL: a gateway takes one key on all its APIs. */
  for({ provider, baseUrl }: Endpoint): Credential | undefined {
    const here = this.all().filter((credential) => credential.baseUrl === baseUrl);
    return here.find(({ source }) => source === PROVIDERS[provider].keyVariable) ?? here.at(-1);
  }

  all(): Credential[] {
    return [...this.#credentials.values()];
  }
}

function hasSecret({ key, variables = {} }: Credential): boolean {
  return key !== '' || Object.keys(variables).some((name) => /SECRET|PROFILE|CREDENTIALS/.test(name));
}

/** Whether the model is certain to need a key. A cloud may sign in, and any other endpoint may be a local server. */
export function needsKey(model: Model): boolean {
  const provider: Provider = PROVIDERS[model.provider];
  return !provider.signInAdvice && isOwnHost(provider, model);
}

/** What to do about a key that is missing, or was refused. */
export function keyAdvice(model: Model, credential: Credential | undefined): string {
  const provider: Provider = PROVIDERS[model.provider];
  const { keyVariable, urlVariable, signInAdvice } = provider;
  if (credential?.key) return `Check that ${keyVariable} is valid and may use ${model.name}.`;
  if (signInAdvice && (credential || isOwnHost(provider, model))) return signInAdvice;
  const pairing =
    model.baseUrl === provider.place({}).baseUrl ? '' : `, with ${urlVariable}=${model.baseUrl}`;
  return `There is no key for ${model.baseUrl}. Set ${keyVariable}${pairing}.`;
}

/** What must not reach the history, should an endpoint echo it. */
export function secretsIn({ key = '', headers = {}, variables = {} }: Partial<Credential>): string[] {
  // The token of `Bearer TOKEN` may be echoed without its scheme.
  const values = Object.values(headers).map((value) => value.replace(/^\w+ /, ''));
  return [key, ...values, ...splitEnvironment(variables, []).secrets];
}
