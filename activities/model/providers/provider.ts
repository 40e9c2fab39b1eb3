import type { Environment } from '../../system/home.ts';
import { webFetch } from '../../system/http.ts';
import type { Api } from '../apis/api.ts';
import { wellFormedJson } from '../json.ts';
import type { Credential, ModelRequest, Place } from '../types.ts';

/** One request on its way. */
export interface Call {
  request: ModelRequest;
  /** The one for the model's URL. */
  credential: Credential | undefined;
  /** Belay's own, the credential's and the configured ones, with lower-case names. They beat a provider's. */
  headers: Record<string, string>;
  signal: AbortSignal;
}

/** A service that serves models. Every command loads these, so a provider imports its SDK only in `open`. */
export interface Provider {
  /** The variables that name its key, and another URL than its own. */
  keyVariable: string;
  urlVariable: string;
  /** What else lets a user in, as advice. Such a provider works without a key. */
  signInAdvice?: string;
  /** The hosts of the service itself, which let nobody in without credentials. Any other may be a local server. */
  ownHosts?: RegExp;
  /** Names that are its own, and so need no entry in the configuration. */
  ownNames?: RegExp;
  /** Where the environment says that the service itself is. The URL is empty if it does not say. */
  place(env: Environment): Place;
  /** What the environment holds to get in, if anything. */
  credential(env: Environment): Omit<Credential, 'baseUrl'> | undefined;
  api(place: Place): Api;
  /** Sends the request once, and gives the response whatever its status. */
  open(call: Call): Promise<Response>;
}

export function isOwnHost({ ownHosts }: Provider, { baseUrl }: Place): boolean {
  return ownHosts?.test(new URL(baseUrl).hostname) ?? false;
}

export function bearer(key: string | undefined): Record<string, string> {
  return key ? { authorization: `Bearer ${key}` } : {};
}

/** A model request's only way out. */
export function modelFetch(url: string | URL | Request, init?: RequestInit): Promise<Response> {
  // A redirect would take the key and the conversation to a URL that nobody named.
  return webFetch(url, { ...init, redirect: 'manual' });
}

export function postJson(
  path: string,
  body: object,
  { request, credential, headers, signal }: Call,
): Promise<Response> {
  return modelFetch(request.model.baseUrl + path, {
    method: 'POST',
    headers: {
      'content-type': 'application/json',
      'user-agent': 'belay',
      ...bearer(credential?.key),
      ...headers,
    },
    body: wellFormedJson(JSON.stringify(body)),
    signal,
  });
}
