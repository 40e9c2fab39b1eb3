// A cloud's own way to get a token, such as a profile, a command-line tool or the machine's identity.
import { LRUCache } from 'lru-cache';
import { messageOf } from '../../system/errors.ts';
import type { Environment } from '../../system/home.ts';
import { rootCause } from '../../system/http.ts';
import type { Credential } from '../types.ts';
import { isOwnHost, type Call, type Provider } from './provider.ts';

/** A cloud's library found no credentials, or had them refused. */
export class SignInFailure extends Error {}

/** After this long a library reads the user's files again, which may name another account by now. */
const KEPT_MS = 10 * 60_000;
const NO_NETWORK = /ECONN|ENOTFOUND|EAI_AGAIN|E(NET|HOST)UNREACH|ETIMEDOUT|timed? ?out|other side closed/i;

/**
 * Returns a function that signs in with the variables of a credential. The library's client is kept, since it
 * keeps and renews its token, but not after a failure: the user may have logged in since.
 */
export function signInWith<Client extends object, Token>(
  connect: (variables: Record<string, string>) => Promise<Client>,
  tokenOf: (client: Client) => Promise<Token>,
): (variables?: Record<string, string>) => Promise<Token> {
  const clients = new LRUCache<string, Promise<Client>>({ max: 10, ttl: KEPT_MS });
  return async (variables = {}) => {
    const key = JSON.stringify(variables);
    const client = clients.get(key) ?? connect(variables);
    clients.set(key, client, { noUpdateTTL: true });
    try {
      return await tokenOf(await client);
    } catch (error) {
      clients.delete(key);
      // An outage is waited out, where wrong credentials need a person.
      throw NO_NETWORK.test(rootCause(error)) ? error : new SignInFailure(messageOf(error));
    }
  };
}

/** A cloud's credential, if the environment holds anything that is meant for it. */
export function cloudCredential(
  env: Environment,
  keyVariable: string | undefined,
  names: string[],
): Omit<Credential, 'baseUrl'> | undefined {
  const key = (keyVariable && env[keyVariable]?.trim()) ?? '';
  const set = names.map((name) => [name, env[name]?.trim() ?? ''] as const).filter(([, value]) => value);
  return key || set.length > 0 ? { key, variables: Object.fromEntries(set) } : undefined;
}

/** Whether to sign in for a call. The user's identity goes to the cloud itself, or to a URL that their shell named. */
export function signsIn(provider: Provider, { request, credential }: Call): boolean {
  return credential ? !credential.key : isOwnHost(provider, request.model);
}
