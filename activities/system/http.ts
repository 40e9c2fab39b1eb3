// Every HTTP request that Belay makes goes through here, since Node's own `fetch` knows no proxy.
import { LRUCache } from 'lru-cache';
import { readFile, readdir } from 'node:fs/promises';
import type { LookupFunction } from 'node:net';
import { delimiter, join } from 'node:path';
import { unescape } from 'node:querystring';
import { createSecureContext, rootCertificates, type SecureContext } from 'node:tls';
import type { Dispatcher } from 'undici';
import { messageOf } from './errors.ts';
import type { Environment } from './home.ts';
import { CA_VARIABLES, networkVariables, proxyFor } from './proxy.ts';

/** How OpenSSL names the certificates in a folder. */
const HASHED_NAME = /^[\da-f]{8}\.\d+$/;

const pools = new LRUCache<string, Promise<Dispatcher>>({ max: 20 });
const trusts = new LRUCache<string, Promise<SecureContext>>({ max: 5 });

/** `fetch`, with the proxy and the certificates that `env` names. */
export async function webFetch(
  resource: string | URL | Request,
  init: RequestInit = {},
  env: Environment = process.env,
): Promise<Response> {
  const { default: undici } = await import('undici');
  const url = new URL(resource instanceof Request ? resource.url : resource);
  const key = JSON.stringify([url.origin, networkVariables(env)]);
  const dispatcher = await cached(pools, key, () => openRoute(url, env));
  const options = { ...(resource instanceof Request && (await partsOf(resource))), ...init, dispatcher };
  // The two sets of types describe one standard.
  const fetch = undici.fetch as unknown as typeof globalThis.fetch;
  return fetch(url, options);
}

/** The library does not know Node's own class of requests. */
async function partsOf(request: Request): Promise<RequestInit> {
  const { method, headers, signal, body } = request;
  return { method, headers: [...headers], signal, body: body && (await request.arrayBuffer()) };
}

/** The way to `url`. `lookup` counts only where there is no proxy, which looks names up itself. */
export async function openRoute(url: URL, env: Environment, lookup?: LookupFunction): Promise<Dispatcher> {
  const { Agent, ProxyAgent } = (await import('undici')).default;
  const proxy = proxyFor(url, env);
  const isSecure = url.protocol === 'https:' || proxy?.protocol === 'https:';
  const tls = isSecure ? { secureContext: await trustOf(env) } : {};
  if (!proxy) return new Agent({ connect: { ...tls, lookup, autoSelectFamily: true } });
  const login = proxy.username && unescape(`${proxy.username}:${proxy.password}`);
  return new ProxyAgent({
    uri: proxy.origin,
    token: login ? `Basic ${Buffer.from(login).toString('base64')}` : undefined,
    // Many proxies open tunnels only to port 443.
    proxyTunnel: false,
    proxyTls: tls,
    requestTls: tls,
  });
}

/** Why a request got no answer. "connect ECONNREFUSED" says more than the "fetch failed" that wraps it. */
export function rootCause(error: unknown): string {
  const { cause, errors } = Object(error) as { cause?: unknown; errors?: unknown[] };
  // A host with several addresses fails with an error for each, and no message of its own.
  const inner = cause ?? errors?.[0];
  return (inner ? rootCause(inner) : '') || messageOf(error);
}

/** What to check when `url` could not be reached because of `cause`. */
export function networkAdvice(url: string, cause: string, env: Environment = process.env): string {
  if (/certificate/i.test(cause))
    return 'If your network has a CA of its own, name its file in NODE_EXTRA_CA_CERTS.';
  if (cause.includes('_PROXY')) return '';
  if (/wrong version number|packet length too long/.test(cause))
    return 'The answer was not TLS. If the server uses plain HTTP, configure its URL with http://.';
  const proxy = proxyFor(new URL(url), env);
  return proxy
    ? `It goes through the proxy ${proxy.origin}. Check that and its password, or add the host to NO_PROXY.`
    : 'Check the network and the URL. Behind a proxy, set HTTPS_PROXY.';
}

/** Node's own authorities, and those that `env` names. Like Node, it passes over a file that it cannot read. */
function trustOf(env: Environment): Promise<SecureContext> {
  return cached(trusts, JSON.stringify(CA_VARIABLES.map((name) => env[name])), async () => {
    const folders = await Promise.all((env.SSL_CERT_DIR?.split(delimiter) ?? []).map(certificatesIn));
    const files = new Set([...CA_VARIABLES.flatMap((name) => env[name] || []), ...folders.flat()]);
    const own = await Promise.all([...files].map((file) => readFile(file, 'utf8').catch(() => [])));
    return createSecureContext({ ca: [...new Set([...rootCertificates, ...own.flat()])] });
  });
}

async function certificatesIn(folder: string): Promise<string[]> {
  const names = await readdir(folder).catch(() => []);
  return names.filter((name) => HASHED_NAME.test(name)).map((name) => join(folder, name));
}

function cached<T>(cache: LRUCache<string, Promise<T>>, key: string, make: () => Promise<T>): Promise<T> {
  const value = cache.get(key) ?? make();
  cache.set(key, value);
  return value;
}
