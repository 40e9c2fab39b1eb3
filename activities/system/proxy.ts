// The usual proxy and CA variables. The sandbox library decides which hosts go direct, for Belay as for commands.
import {
  resolveParentProxy,
  shouldBypassParentProxy,
} from '@anthropic-ai/sandbox-runtime/dist/sandbox/parent-proxy.js';
import { UsageError } from './errors.ts';
import type { Environment } from './home.ts';

const PROXY_VARIABLE = /^(HTTPS?|ALL|NO)_PROXY$/i;

/** Makes the library parse `NO_PROXY` even if it cannot use the proxy's own URL. */
const STAND_IN = 'http://proxy.invalid';

/** Each names a file of certificates, but the last, which names folders of them. */
export const CA_VARIABLES = [
  'NODE_EXTRA_CA_CERTS',
  'SSL_CERT_FILE',
  'CURL_CA_BUNDLE',
  'REQUESTS_CA_BUNDLE',
  'AWS_CA_BUNDLE',
  'SSL_CERT_DIR',
];

/** Those variables of `env` that say how to reach the network. A proxy's may hold a password. */
export function networkVariables(env: Environment): Environment {
  const isOurs = (name: string): boolean => PROXY_VARIABLE.test(name) || CA_VARIABLES.includes(name);
  return Object.fromEntries(Object.entries(env).filter(([name, value]) => value && isOurs(name)));
}

/** Gives this process the proxy and the certificates of `variables`. Whichever they do not name stays as it was. */
export function adoptNetwork(variables: Environment = {}, env: Environment = process.env): void {
  const kindOf = (name: string): string => (PROXY_VARIABLE.test(name) ? 'proxy' : 'certificates');
  // Many shells list exceptions though they name no proxy. Only `*` then says to use none.
  const named = Object.entries(variables)
    .filter(([name, value]) => name.toUpperCase() !== 'NO_PROXY' || value?.trim() === '*')
    .map(([name]) => kindOf(name));
  const isAdopted = (name: string): boolean => named.includes(kindOf(name));
  for (const name of Object.keys(networkVariables(env)).filter(isAdopted)) delete env[name];
  for (const name of Object.keys(variables).filter(isAdopted)) env[name] = variables[name];
}

/** The proxy settings under one name each. As in curl, lower case wins, and `ALL_PROXY` comes last. */
export function proxySettings(env: Environment): Record<'HTTP_PROXY' | 'HTTPS_PROXY' | 'NO_PROXY', string> {
  const read = (name: string): string => env[name.toLowerCase()]?.trim() || env[name]?.trim() || '';
  // This one often names a SOCKS proxy, which is meant for other programs.
  const all = /^socks/i.test(read('ALL_PROXY')) ? '' : read('ALL_PROXY');
  const http = read('HTTP_PROXY') || all;
  return { HTTP_PROXY: http, HTTPS_PROXY: read('HTTPS_PROXY') || all || http, NO_PROXY: read('NO_PROXY') };
}

/** The proxy through which `url` is reached, if any. Loopback never is. */
export function proxyFor(url: URL, env: Environment = process.env): URL | undefined {
  if (isLoopbackHost(url.hostname)) return undefined;
  const settings = proxySettings(env);
  const name = url.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const parsed = resolveParentProxy({ http: settings[name], https: STAND_IN, noProxy: settings.NO_PROXY });
  if (!settings[name] || !parsed || shouldBypassParentProxy(parsed, url.hostname)) return undefined;
  if (parsed.httpUrl) return parsed.httpUrl;
  // The value is never quoted: it may hold a password.
  throw new UsageError(`${name} must be an HTTP proxy, such as http://proxy.example.com:3128.`);
}

/** Servers print `0.0.0.0` as their address, and a connection to it stays on this machine too. */
export function isLoopbackHost(host: string): boolean {
  return /^((.+\.)?localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])$/i.test(host);
}
