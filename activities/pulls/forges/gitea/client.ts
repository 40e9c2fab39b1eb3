// How requests reach Gitea: page by page, checked against a shape, and with the token going to its API only.
import * as z from 'zod';
import { webFetch } from '../../../system/http.ts';
import { ForgeError, MAX_ITEMS, REQUEST_TIMEOUT_MS, type Access } from '../forge.ts';
import { parseJson, quote, readTail, retryAfterMs, unreachable } from '../replies.ts';

export const PER_PAGE = 50;
const MAX_REDIRECTS = 3;

export const Identified = z.object({ id: z.number() });
export const User = Identified.extend({ login: z.string() });
const Failure = z.object({ message: z.string() });

interface Options {
  method?: 'GET' | 'POST' | 'PATCH';
  body?: object;
  /** Of a longer reply only the end is kept. */
  maxBytes?: number;
}

interface Reply {
  /** The one that was asked for, before any redirect. */
  url: string;
  ok: boolean;
  status: number;
  headers: Headers;
  text: string;
}

/** Its requests throw only `ForgeError`. */
export class Client {
  readonly apiUrl: string;
  /** The repository in the API. */
  readonly repoUrl: string;
  /** The repository's pages. */
  readonly siteUrl: string;

  constructor(readonly access: Access) {
    const name = `${encodeURIComponent(access.owner)}/${encodeURIComponent(access.repo)}`;
    this.apiUrl = new URL(access.apiUrl).href.replace(/\/+$/, '');
    this.repoUrl = `${this.apiUrl}/repos/${name}`;
    this.siteUrl = `${this.apiUrl.replace(/\/api\/v1$/, '')}/${name}`;
  }

  async request<T>(url: string, shape: z.ZodType<T>, options?: Options): Promise<T> {
    return this.parse(await this.send(url, options), shape);
  }

  /** Undefined for what does not exist, or is kept from this token. */
  async getIfShown<T>(url: string, shape: z.ZodType<T>): Promise<T | undefined> {
    const reply = await this.send(url);
    return [403, 404].includes(reply.status) ? undefined : this.parse(reply, shape);
  }

  /** The items of all pages. `field` holds them, where a page is an object. */
  async *list<T extends { id: number }>(url: string, item: z.ZodType<T>, field?: string): AsyncGenerator<T> {
    const unwrap = (data: unknown): unknown =>
      (field ? (Object(data) as Record<string, unknown>)[field] : data) ?? [];
    const Page = z.preprocess(unwrap, z.array(item));
    const seen = new Set<number>();
    let pageSize = 1;
    for (let page = 1; ; page++) {
      const reply = await this.send(`${url}${url.includes('?') ? '&' : '?'}limit=${PER_PAGE}&page=${page}`);
      const items = await this.parse(reply, Page);
      const fresh = items.filter(({ id }) => !seen.has(id));
      for (const { id } of fresh) seen.add(id);
      if (seen.size > MAX_ITEMS || page > MAX_ITEMS) throw tooManyItems();
      yield* fresh;

      // A server may cap the size of a page, ignore paging, or drop hidden items, so a short page need not be the last.
      pageSize = Math.max(pageSize, items.length);
      const total = reply.headers.get('x-total-count');
      if (total === null ? fresh.length === 0 : page * pageSize >= Number(total)) return;
    }
  }

  /** Throws only if the forge is unavailable. Any other status is the caller's to judge. */
  async send(url: string, options: Options = {}): Promise<Reply> {
    let reply = await this.sendOnce(url, options);
    for (let hops = 0; hops < MAX_REDIRECTS; hops++) {
      const target = this.movedTo(reply);
      if (!target) break;
      reply = await this.sendOnce(target, options);
    }
    const { status, headers } = reply;
    if (status >= 500 || status === 429)
      throw new ForgeError('unavailable', `${this.apiUrl} answered ${status}.`, retryAfterMs(headers));
    return { ...reply, url };
  }

  async parse<T>(reply: Reply, shape: z.ZodType<T>): Promise<T> {
    const { url, ok, status } = reply;
    const data = parseJson(reply.text);
    const parsed = shape.safeParse(data);
    if (ok && parsed.success) return parsed.data;
    if (ok || (data === undefined && ![401, 403, 413].includes(status))) {
      const message = `${this.apiUrl} answered ${status}, but not as Gitea's API does. Check apiUrl: it is usually the forge's address followed by /api/v1.`;
      throw new ForgeError('refused', message);
    }

    const reason = quote(this.access, `${status} ${Failure.safeParse(data).data?.message ?? ''}`);
    if (status === 404 && url !== this.repoUrl) {
      // This throws if it is the repository that cannot be seen.
      await this.request(this.repoUrl, Identified);
    } else if ([401, 403, 404].includes(status)) {
      const { owner, repo } = this.access;
      const message = `Gitea refused access to ${owner}/${repo} (${reason}). Check the repository's name.`;
      throw new ForgeError('token', message);
    }
    throw new ForgeError('refused', `Gitea refused the request (${reason}).`);
  }

  private async sendOnce(
    url: string,
    { method = 'GET', body, maxBytes = Infinity }: Options,
  ): Promise<Reply> {
    const { token, env } = this.access;
    const init: RequestInit = {
      method,
      headers: {
        'content-type': 'application/json',
        ...(this.isInApi(url) && { authorization: `token ${token}` }),
      },
      body: JSON.stringify(body),
      redirect: 'manual',
      signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
    };
    try {
      const response = await webFetch(url, init, env);
      const { ok, status, headers } = response;
      return { url, ok, status, headers, text: (await readTail(response, maxBytes)).toString() };
    } catch (error) {
      throw unreachable(this.access, this.apiUrl, error);
    }
  }

  /** A repository that was renamed redirects within the API. No other redirect is followed. */
  private movedTo({ url, status, headers }: Reply): string | undefined {
    const location = headers.get('location') ?? '';
    if (![301, 307, 308].includes(status) || !URL.canParse(location, url)) return undefined;
    const target = new URL(location, url).href;
    return this.isInApi(url) && this.isInApi(target) ? target : undefined;
  }

  private isInApi(url: string): boolean {
    return url.startsWith(`${this.apiUrl}/`);
  }
}

export function tooManyItems(): ForgeError {
  const message = `Gitea lists more than ${MAX_ITEMS} items here, which is more than Belay reads.`;
  return new ForgeError('refused', message);
}
