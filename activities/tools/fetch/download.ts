import type { LookupAddress } from 'node:dns';
import { isIP } from 'node:net';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import type { Dispatcher } from 'undici';
import { decide } from '../../permissions/decide.ts';
import { restriction } from '../../permissions/decision.ts';
import type { Policy } from '../../permissions/policy.ts';
import { openRoute } from '../../system/http.ts';
import { proxyFor } from '../../system/proxy.ts';
import { ToolError } from '../tool.ts';
import { addressIn, addressProblem, isPlainlyPrivate, portOf } from './addresses.ts';

const MAX_REDIRECTS = 10;
export const MAX_BYTES = 5 * 1024 * 1024;
const REDIRECTS = [301, 302, 303, 307, 308];
const TEXT = /^text\/|[/+](json|xml|yaml|x-yaml|toml|javascript|x-sh)\s*(;|$)/i;

const HEADERS = {
  accept: 'text/markdown, text/html;q=0.9, text/*;q=0.8, */*;q=0.5',
  'accept-encoding': 'gzip',
  'user-agent': 'belay',
};

export interface Network {
  policy: Policy;
  /** Local ports that the user has allowed, and Belay's own, which no setting opens. */
  allowPorts: number[];
  ownPorts: number[];
  resolve(name: string): Promise<LookupAddress[]>;
  signal: AbortSignal;
}

export interface Download {
  /** Where the redirects ended. */
  url: URL;
  status: number;
  type: string;
  bytes: Buffer;
  /** Whether the body went on past the limit. */
  clipped: boolean;
}

/** Gets a URL whose host has been allowed. Each host that it redirects to has to be allowed as well. */
export async function download(start: URL, network: Network): Promise<Download> {
  let url = start;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    checkUrl(url, start, network);
    const route = await routeTo(url, network);
    try {
      const { origin, pathname, search } = url;
      const request = {
        origin,
        path: pathname + search,
        method: 'GET' as const,
        headers: HEADERS,
        signal: network.signal,
      };
      const response = await route.request(request);
      const { statusCode: status, headers } = response;
      // A body that is left unread fails when its connection is closed.
      response.body.on('error', () => {});
      if (REDIRECTS.includes(status) && headers.location) {
        url = new URL(String(headers.location), url);
        continue;
      }
      const type = String(headers['content-type'] ?? 'text/plain');
      if (!TEXT.test(type))
        throw new ToolError(`${url.href} is ${type}, and fetch reads only text. Download it with bash.`);
      return { url, status, type, ...(await readBody(response)) };
    } finally {
      await route.destroy();
    }
  }
  throw new ToolError(`${start.href} redirects more than ${MAX_REDIRECTS} times.`);
}

function checkUrl(url: URL, start: URL, { policy, ownPorts }: Network): void {
  const refuse = (why: string): never => {
    throw new ToolError(`${url === start ? 'Not allowed.' : `It redirects to ${url.href}.`} ${why}`);
  };
  if (url.protocol !== 'http:' && url.protocol !== 'https:') refuse('Only http and https can be fetched.');
  if (url.username || url.password) refuse('A URL may not hold a user or a password.');
  if (ownPorts.includes(portOf(url))) refuse(`Port ${portOf(url)} is Belay's own.`);

  if (isPlainlyPrivate(url)) {
    const decision = restriction('fetch', url.hostname, undefined, policy);
    if (decision) refuse(`${decision.reason} A private address is never put to the user.`);
  } else if (url.hostname !== start.hostname) {
    const { verdict, reason } = decide([{ kind: 'host', host: url.hostname }], policy);
    if (verdict === 'deny') refuse(reason);
    if (verdict === 'ask') refuse(`${reason} Fetch that URL itself, and the user will be asked.`);
  }
}

/** Connects only to the addresses that were checked. Looking the name up again could give others. */
async function routeTo(url: URL, network: Network): Promise<Dispatcher> {
  const found = await addressesOf(url, network);
  const problems = found.map(({ address }) =>
    addressProblem(url, address, network.policy, network.allowPorts),
  );
  const allowed = found.filter((_, at) => !problems[at]);
  // A proxy looks the name up itself, and may pick any of its addresses.
  const isOpen = proxyFor(url) ? allowed.length === found.length : allowed.length > 0;
  if (!isOpen) throw new ToolError(`Not allowed. ${problems.find(Boolean)}`);
  return openRoute(url, process.env, (_name, _options, done) => process.nextTick(done, null, allowed));
}

async function addressesOf(url: URL, network: Network): Promise<LookupAddress[]> {
  const literal = addressIn(url);
  if (literal) return [{ address: literal, family: isIP(literal) }];
  // Behind a proxy, this machine may know no outside names.
  return proxyFor(url) ? network.resolve(url.hostname).catch(() => []) : network.resolve(url.hostname);
}

async function readBody({
  headers,
  body: sent,
}: Dispatcher.ResponseData): Promise<Pick<Download, 'bytes' | 'clipped'>> {
  // An error of either stream is thrown by the loop.
  const body = headers['content-encoding'] === 'gzip' ? pipeline(sent, createGunzip(), () => {}) : sent;
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of body as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    if ((size += chunk.length) > MAX_BYTES) break;
  }
  return { bytes: Buffer.concat(chunks, Math.min(size, MAX_BYTES)), clipped: size > MAX_BYTES };
}
