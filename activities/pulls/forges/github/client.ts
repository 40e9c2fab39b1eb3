// How requests reach GitHub: conditionally, within the rate limits, and with the token going to one origin only.
import { Octokit } from '@octokit/core';
import { paginateRest, type PaginateInterface } from '@octokit/plugin-paginate-rest';
import { LRUCache } from 'lru-cache';
import { sha256 } from '../../../system/hash.ts';
import { webFetch } from '../../../system/http.ts';
import { ForgeError, MAX_ITEMS, REQUEST_TIMEOUT_MS, type Access } from '../forge.ts';
import { parseJson, quote, retryAfterMs, unreachable } from '../replies.ts';

export const PER_PAGE = 100;

/** The part of the hourly limit that is left for the user's other tools. */
const RESERVE = 0.05;
/** What GitHub asks for when a rate limit names no time. */
const DEFAULT_WAIT_MS = 60_000;
const MAX_WAIT_MS = 3_600_000;
const MAX_REDIRECTS = 3;

// These outlive a client, since each poll makes a new one and all pull requests share the token's limits.
const replies = new LRUCache<string, { etag: string; link: string; body: Buffer }>({
  maxSize: 64_000_000,
  sizeCalculation: ({ body, link }, key) => body.length + link.length + key.length,
});
const pauses = new LRUCache<string, { all: number; reads: number }>({ max: 1000 });

export type Client = Octokit & { paginate: PaginateInterface };

/** GitHub answered with an error. */
export class StatusError extends ForgeError {
  constructor(
    readonly status: number,
    ...rest: ConstructorParameters<typeof ForgeError>
  ) {
    super(...rest);
  }
}

interface Reply {
  url: URL;
  status: number;
  headers: Headers;
  body: Buffer;
}

/** Its requests throw only `ForgeError`. One made with `redirect: 'manual'` returns a 302 as it is. */
export function createClient(access: Access): Client {
  const ignore = (): void => {};
  const log = { debug: ignore, info: ignore, warn: ignore, error: ignore };
  // Octokit is never given the token, so nothing that it throws or logs can hold it.
  const client = new (Octokit.plugin(paginateRest))({
    baseUrl: access.apiUrl.replace(/\/+$/, ''),
    userAgent: 'belay',
    log,
    request: { log, fetch: (url: string, init: RequestInit) => fetchCached(access, new URL(url), init) },
  });
  client.hook.error('request', (error) => {
    throw error.cause instanceof ForgeError ? error.cause : unreachable(access, access.apiUrl, error);
  });
  return client;
}

/** The items of all pages. */
export async function listAll<T>(
  pages: AsyncIterable<{ data: T[] }>,
  itemsOf = (page: T[]): T[] => page,
): Promise<T[]> {
  const items: T[] = [];
  for await (const { data } of pages) {
    const page = itemsOf(data);
    if (page.length === 0) break;
    if (items.push(...page) > MAX_ITEMS) {
      const message = `The pull request has more than ${MAX_ITEMS} comments or checks, which is more than Belay reads. Close it and open a new one.`;
      throw new ForgeError('refused', message);
    }
  }
  return items;
}

/** GitHub does not count a request that it answers with 304. */
async function fetchCached(access: Access, url: URL, init: RequestInit): Promise<Response> {
  const key = `${accountOf(access)} ${url.href}`;
  const known = init.method === 'GET' ? replies.get(key) : undefined;
  const headers = new Headers(init.headers);
  if (known) headers.set('if-none-match', known.etag);
  let reply = await send(access, url, { ...init, headers });
  // These say that the repository has been renamed.
  for (let hops = 0; [301, 307, 308].includes(reply.status) && hops < MAX_REDIRECTS; hops++)
    reply = await send(access, new URL(reply.headers.get('location') ?? '', reply.url), { ...init, headers });

  const respond = ({ body, link }: { body: Buffer; link: string }): Response => {
    const response = new Response(new Uint8Array(body), {
      headers: { 'content-type': 'application/json', link },
    });
    // The paging plugin reads it.
    return Object.defineProperty(response, 'url', { value: url.href });
  };
  if (reply.status === 304 && known) return respond(known);
  if (reply.status === 302 && init.redirect === 'manual')
    return new Response(null, { status: 302, headers: [...reply.headers] });
  if (reply.status >= 300) throw errorOf(access, reply);

  const data = parseJson(reply.body.toString());
  if (!data || typeof data !== 'object') {
    const message = `${url.host} did not answer in JSON. Check the network, and that ${access.apiUrl} is GitHub's API.`;
    throw new ForgeError('unavailable', message);
  }
  const page = { etag: reply.headers.get('etag') ?? '', link: linkOf(reply, data), body: reply.body };
  if (init.method === 'GET' && page.etag) replies.set(key, page);
  return respond(page);
}

/** A full last page keeps its ETag when an item is added after it, so the next page is always asked for. */
function linkOf({ url, headers }: Reply, data: object): string {
  const link = headers.get('link') ?? '';
  const isFull = Array.isArray(data) && data.length === Number(url.searchParams.get('per_page') ?? NaN);
  if (!isFull || link.includes('rel="next"')) return link;
  const next = new URL(url);
  next.searchParams.set('page', String(Number(url.searchParams.get('page') ?? 1) + 1));
  return `<${next.href}>; rel="next"`;
}

async function send(access: Access, url: URL, init: RequestInit): Promise<Reply> {
  const { origin } = new URL(access.apiUrl);
  if (url.origin !== origin) {
    const message = `${origin} pointed to ${quote(access, url.origin)}, where Belay does not send the token. Check the API's URL.`;
    throw new ForgeError('refused', message);
  }
  if (!/^[!-~]+$/.test(access.token))
    throw new ForgeError(
      'token',
      'The GitHub token is empty, or has characters that no token has. Copy it again.',
    );
  checkPause(access, init.method === 'GET');

  const headers = new Headers(init.headers);
  headers.set('authorization', `Bearer ${access.token}`);
  const signal = AbortSignal.timeout(REQUEST_TIMEOUT_MS);
  const response = await webFetch(url, { ...init, headers, signal, redirect: 'manual' }, access.env);
  // Read here, since Octokit takes a body that breaks off for an empty list.
  const body = Buffer.from(await response.arrayBuffer());
  const reply = { url, status: response.status, headers: response.headers, body };
  recordLimits(access, reply);
  return reply;
}

function checkPause(access: Access, isRead: boolean): void {
  const { all = 0, reads = 0 } = pauses.get(accountOf(access)) ?? {};
  const waitMs = Math.max(all, isRead ? reads : 0) - Date.now();
  if (waitMs > 0) throw rateLimited(all > Date.now() ? 'is used up' : 'is nearly used up', waitMs);
}

function recordLimits(access: Access, reply: Reply): void {
  const { status, headers } = reply;
  const remaining = Number(headers.get('x-ratelimit-remaining') ?? NaN);
  const isLow = remaining <= Number(headers.get('x-ratelimit-limit')) * RESERVE;
  const isRefused =
    status === 429 ||
    (status === 403 &&
      (remaining === 0 || headers.has('retry-after') || /rate limit|abuse/i.test(messageIn(reply))));
  if (!isLow && !isRefused) return;

  // By GitHub's clock, since this machine's may be wrong.
  const now = Date.parse(headers.get('date') ?? '') || Date.now();
  const resetMs = boundWait(Number(headers.get('x-ratelimit-reset') ?? NaN) * 1000 - now);
  const waitMs = Math.max(retryAfterOf(reply) ?? 0, remaining === 0 ? resetMs : 0) || DEFAULT_WAIT_MS;
  const pause = pauses.get(accountOf(access)) ?? { all: 0, reads: 0 };
  if (isLow) pause.reads = Date.now() + resetMs;
  if (isRefused || remaining === 0) pause.all = Math.max(pause.all, Date.now() + waitMs);
  pauses.set(accountOf(access), pause);
  if (isRefused) throw rateLimited('is used up', waitMs);
}

function rateLimited(state: string, waitMs: number): ForgeError {
  const message = `GitHub's rate limit for this token ${state}. The wait is ${Math.ceil(waitMs / 60_000)} min.`;
  return new ForgeError('unavailable', message, waitMs);
}

function retryAfterOf({ headers }: Reply): number | undefined {
  const ms = retryAfterMs(headers);
  return ms === undefined ? undefined : boundWait(ms);
}

function boundWait(ms: number): number {
  return Number.isNaN(ms) ? DEFAULT_WAIT_MS : Math.min(Math.max(ms, 1000), MAX_WAIT_MS);
}

function errorOf(access: Access, reply: Reply): StatusError {
  const { status, url } = reply;
  const message = quote(access, messageIn(reply));
  const answer = message ? `${status}: ${message}` : String(status);
  const repository = `${access.owner}/${access.repo}`;
  const fail = (kind: ForgeError['kind'], text: string): StatusError =>
    new StatusError(status, kind, text, retryAfterOf(reply));

  if (status >= 500 || status === 408) return fail('unavailable', `GitHub is unavailable (${answer}).`);
  if (status === 401) return fail('token', `GitHub does not accept the token (${answer}).`);
  // GitHub answers 404 for what a token may not see.
  if (status === 404)
    return fail('token', `GitHub does not show ${repository} to this token (${answer}). Check the name.`);
  if (status !== 403 || /\b(locked|archived)\b/i.test(message))
    return fail('refused', `GitHub refused the request (${answer}).`);
  if (url.pathname.includes('/check-runs'))
    return fail(
      'token',
      `The token may not read the checks of ${repository} (${answer}). GitHub may not offer that permission for a fine-grained token: use a classic one with the "repo" scope, or \`gh auth login\`.`,
    );
  return fail('token', `The token may not do this in ${repository} (${answer}).`);
}

/** "Validation Failed" says little without the errors that come with it. */
function messageIn({ body }: Reply): string {
  const { message, errors } = Object(parseJson(body.toString())) as { message?: unknown; errors?: unknown };
  const details = (Array.isArray(errors) ? errors : []).map((error: unknown) => {
    const { message, field, code } = Object(error) as Record<string, string | undefined>;
    return typeof error === 'string' ? error : (message ?? [field, code].join(' ').trim());
  });
  return [message, ...details].filter((part) => part && typeof part === 'string').join(': ');
}

function accountOf({ apiUrl, token }: Access): string {
  return sha256(`${new URL(apiUrl).origin} ${token}`);
}
