// Gitea, and Forgejo, which has kept its API.
import * as z from 'zod';
import { networkAdvice, rootCause, webFetch } from '../../system/http.ts';
import { ForgeError, MAX_ITEMS, MAX_LOG_BYTES, REQUEST_TIMEOUT_MS } from './forge.ts';
import type { Access, Check, Comment, Forge, ForgeKind, NewPull, Pull } from './forge.ts';

/** Gitea cannot filter pull requests by their branch, so only so many of the closed ones are searched. */
const RECENTLY_CLOSED = 100;
const GHOST_ID = -1;

const [id, text] = [z.number(), z.string()];
const User = z.object({ id, login: text });
const Branch = z.object({ label: text, sha: text, repo_id: id });
const Listed = z.object({ id, number: id, head: Branch, base: Branch });
const Detailed = Listed.extend({
  html_url: text,
  state: text,
  body: text,
  merged: z.boolean(),
  mergeable: z.boolean(),
});
const Status = z.object({ id, context: text, status: text, description: text, target_url: text });
const Said = z.object({ id, user: User.nullable(), body: text });
const Review = Said.extend({ state: text, dismissed: z.boolean(), comments_count: id, html_url: text });
const OnLine = Said.extend({ path: text, position: id, original_position: id });
const Team = z.object({ id, permission: text, units_map: z.record(text, text).nullish() });
const Linked = z.object({ id, html_url: text });

export const gitea: ForgeKind = {
  defaultApiUrl: (origin) => `${origin}/api/v1`,
  tokenVariables: () => ['GITEA_TOKEN'],
  scopes: 'write:repository and write:issue, and in an organization also read:organization and read:user',
  connect: (access) => new Gitea(access),
};

const encode = encodeURIComponent;
const authorOf = ({ user }: z.infer<typeof Said>) => (user && user.id !== GHOST_ID ? user.login : '');
const isWrite = (level = '') => ['write', 'admin', 'owner'].includes(level);

class Gitea implements Forge {
  private readonly api: string;
  private readonly repo: string;
  /** The repository's pages. */
  private readonly site: string;

  constructor(private readonly access: Access) {
    const name = `${encode(access.owner)}/${encode(access.repo)}`;
    this.api = new URL(access.apiUrl).href.replace(/\/+$/, '');
    this.repo = `${this.api}/repos/${name}`;
    this.site = `${this.api.replace(/\/api\/v1$/, '')}/${name}`;
  }

  async findPull(branch: string) {
    // Unlike `ref`, `label` still names a branch that has been deleted.
    const isOwn = ({ head, base }: z.infer<typeof Listed>) =>
      head.label === branch && head.repo_id === base.repo_id;
    for await (const pull of this.list('/pulls?state=open&', Listed))
      if (isOwn(pull)) return this.getPull(pull.number);
    let [latest, seen] = [0, 0];
    for await (const pull of this.list('/pulls?state=closed&sort=recentupdate&', Listed)) {
      if (isOwn(pull)) latest = Math.max(latest, pull.number);
      if (++seen === RECENTLY_CLOSED) break;
    }
    if (!latest && seen === RECENTLY_CLOSED) {
      // This route finds one of any age, but needs the base, and gives the first of several.
      const { default_branch } = await this.get('', z.object({ default_branch: text }));
      const path = `${encode(default_branch)}/${branch.split('/').map(encode).join('/')}`;
      latest = (await this.getIfShown(`${this.repo}/pulls/${path}`, Listed))?.number ?? 0;
    }
    return latest ? this.getPull(latest) : undefined;
  }

  async getPull(number: number) {
    const pull = toPull(await this.get(`/pulls/${number}`, Detailed));
    if (pull.state === 'open') return pull;
    // Gitea gives the branch's latest commit as the head, even one that was pushed after the merge.
    const Refs = z.array(z.object({ object: z.object({ sha: text }) }));
    const refs = await this.getIfShown(`${this.repo}/git/refs/pull/${number}/head`, Refs);
    return { ...pull, head: refs?.[0]?.object.sha ?? pull.head };
  }

  async createPull({ branch, base, title, body, draft }: NewPull) {
    const pull = { head: branch, base, title: draft ? `WIP: ${title}` : title, body };
    return toPull(await this.call('POST', '/pulls', Detailed, pull));
  }

  async updatePull(number: number, { body, base }: { body?: string; base?: string }) {
    await this.call('PATCH', `/pulls/${number}`, Listed, { body, base });
  }

  async listChecks(commit: string) {
    const checks: Check[] = [];
    for await (const run of this.list(`/commits/${encode(commit)}/status?`, Status, 'statuses')) {
      const isPassed = ['success', 'warning', 'skipped'].includes(run.status);
      // Actions gives only a path.
      const url = run.target_url.startsWith('/') ? new URL(this.api).origin + run.target_url : run.target_url;
      checks.push({
        // Statuses are numbered from 1 for each commit.
        id: `${commit}:${run.id}`,
        name: run.context,
        state: isPassed ? 'passed' : ['failure', 'error'].includes(run.status) ? 'failed' : 'pending',
        summary: run.description,
        ...(/^https?:\/\//i.test(url) && { url }),
      });
    }
    return checks;
  }

  async readLog({ id, url = '', summary }: Check) {
    const isOwn = url.toLowerCase().startsWith(this.site.toLowerCase());
    const [page, run] = /^(\/actions\/runs\/\d+)\/jobs\/\d+$/.exec(url.slice(this.site.length)) ?? [];
    if (!isOwn || !page || !run) return summary;
    const job = await this.findJob(id.replace(/:.*/, ''), run, page);
    // Only an owner may list the runs. The job's page offers the log too, if the repository is public.
    const response = await this.send(
      job ? `${this.repo}/actions/jobs/${job}/logs` : `${this.site}${page}/logs`,
    );
    const log = await this.read(response, MAX_LOG_BYTES);
    return (response.ok && response.headers.get('content-type')?.startsWith('text/plain') && log) || summary;
  }

  /** The API knows runs and jobs by other numbers than their pages do. */
  private async findJob(commit: string, run: string, page: string) {
    const Runs = z.object({ workflow_runs: z.array(Linked) });
    const runs = await this.getIfShown(`${this.repo}/actions/runs?head_sha=${encode(commit)}&limit=50`, Runs);
    const found = runs?.workflow_runs.find(({ html_url }) => html_url.endsWith(run));
    for await (const job of found ? this.list(`/actions/runs/${found.id}/jobs?`, Linked, 'jobs') : [])
      if (job.html_url.endsWith(page)) return job.id;
    return undefined;
  }

  async listComments(number: number) {
    const all: [order: number, Comment][] = [];
    const add = (order: number, kind: string, said: z.infer<typeof Said>, rest?: Partial<Comment>) =>
      all.push([
        order,
        { id: `${kind}-${said.id}`, author: authorOf(said), body: said.body, asksForChanges: false, ...rest },
      ]);
    for await (const said of this.list(`/issues/${number}/comments?`, Said)) add(said.id, 'comment', said);
    const reviews = [];
    for await (const review of this.list(`/pulls/${number}/reviews?`, Review)) reviews.push(review);
    for (const review of reviews.filter(({ state }) => state !== 'PENDING')) {
      const later = reviews.filter(({ id, user }) => id > review.id && user?.id === review.user?.id);
      const asksForChanges =
        review.state === 'REQUEST_CHANGES' &&
        !review.dismissed &&
        !later.some(({ state }) => state === 'APPROVED');
      const path = `/pulls/${number}/reviews/${review.id}/comments`;
      const lines = review.comments_count ? await this.get(path, z.array(OnLine)) : [];
      // Times are in whole seconds, but all comments are numbered in one sequence, and a review links to its place in it.
      const place = Number(/#issuecomment-(\d+)$/.exec(review.html_url)?.[1] ?? Number.MAX_SAFE_INTEGER);
      if (review.body)
        add(Math.min(place, ...lines.map(({ id }) => id)), 'review', review, { asksForChanges });
      for (const said of lines)
        add(said.id, 'comment', said, {
          // Other people's replies are filed under the review too.
          asksForChanges: asksForChanges && said.user?.id === review.user?.id,
          // A thread is a line of a file, negative on the old side.
          thread: `${said.position || -said.original_position}:${said.path}`,
          path: said.path,
          line: said.position || said.original_position || undefined,
        });
      if (all.length > MAX_ITEMS) throw tooMany();
    }
    return all.sort(([a], [b]) => a - b).map(([, comment]) => comment);
  }

  async postComment(number: number, body: string, thread?: string) {
    if (thread === undefined)
      return void (await this.call('POST', `/issues/${number}/comments`, Said, { body }));
    const [line, path] = [parseInt(thread), thread.slice(thread.indexOf(':') + 1)];
    const comments = [{ path, body, ...(line < 0 ? { old_position: -line } : { new_position: line }) }];
    await this.call('POST', `/pulls/${number}/reviews`, Said, { event: 'COMMENT', comments });
  }

  /** Only an admin may ask for another's permission, so this works it out. What cannot be shown counts as no. */
  async canWrite(login: string) {
    // Assignees are those who may push, and also the members of teams that may not.
    const assignees = await this.get('/assignees', z.array(User));
    if (!assignees.some((user) => user.id > 0 && user.login.toLowerCase() === login.toLowerCase()))
      return false;
    const response = await this.send(`${this.repo}/teams`);
    const teams =
      response.status === 405 ? void (await this.read(response)) : await this.parse(response, z.array(Team));
    const pushes = ({ permission, units_map }: z.infer<typeof Team>) =>
      ['admin', 'owner'].includes(permission) || isWrite(units_map?.['repo.code']);
    const readers = teams?.filter((team) => !pushes(team)) ?? [];
    if (!teams || !readers.length) return true;

    const [user, org] = [encode(login), encode(this.access.owner)];
    const own = await this.getIfShown(
      `${this.repo}/collaborators/${user}/permission`,
      z.object({ permission: text }),
    );
    // A team's overall level may come from its right to issues alone.
    if (isWrite(own?.permission) && !readers.some((team) => team.permission === own?.permission)) return true;
    for (const team of teams.filter(pushes))
      if (await this.getIfShown(`${this.api}/teams/${team.id}/members/${user}`, User)) return true;
    const Role = z.object({ is_owner: z.boolean() });
    if ((await this.getIfShown(`${this.api}/users/${user}/orgs/${org}/permissions`, Role))?.is_owner)
      return true;
    // An assignee from outside the organization is in no team. Only a member is told 404: others are redirected.
    if (!(await this.getIfShown(`${this.api}/orgs/${org}`, z.object({ id })))) return false;
    const membership = await this.send(`${this.api}/orgs/${org}/members/${user}`);
    await this.read(membership);
    return membership.status === 404;
  }

  /** A server may cap the size of a page, ignore paging, or drop hidden items from a page, so only the total says when to stop. */
  private async *list<T extends { id: number }>(path: string, item: z.ZodType<T>, field?: string) {
    const unwrap = (reply: unknown) =>
      (field ? (Object(reply) as Record<string, unknown>)[field] : reply) ?? [];
    const seen = new Set<number>();
    for (let page = 1, size = 1; ; page++) {
      const response = await this.send(`${this.repo}${path}limit=50&page=${page}`);
      const items = await this.parse(response, z.preprocess(unwrap, z.array(item)));
      const fresh = items.filter(({ id }) => !seen.has(id));
      for (const { id } of fresh) seen.add(id);
      size = Math.max(size, items.length);
      if (seen.size > MAX_ITEMS || page > MAX_ITEMS) throw tooMany();
      yield* fresh;
      const total = response.headers.get('x-total-count');
      if (total === null ? !fresh.length : page * size >= Number(total)) return;
    }
  }

  private get<T>(path: string, shape: z.ZodType<T>) {
    return this.call('GET', path, shape);
  }

  private async call<T>(method: string, path: string, shape: z.ZodType<T>, body?: object) {
    return this.parse(await this.send(this.repo + path, method, body), shape);
  }

  /** Undefined for what does not exist, or is kept from this token. */
  private async getIfShown<T>(url: string, shape: z.ZodType<T>) {
    const response = await this.send(url);
    return [403, 404].includes(response.status)
      ? void (await this.read(response))
      : this.parse(response, shape);
  }

  private async send(url: string, method = 'GET', body?: object, redirects = 3): Promise<Response> {
    const { token, env } = this.access;
    const isApi = (target: string) => target.startsWith(`${this.api}/`);
    const headers = {
      'content-type': 'application/json',
      ...(isApi(url) && { authorization: `token ${token}` }),
    };
    const init = {
      method,
      headers,
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
    };
    const response = await webFetch(url, { ...init, redirect: 'manual' }, env).catch((error) =>
      this.lost(error),
    );
    const { status } = response;
    const location = response.headers.get('location') ?? '';
    // A repository that was renamed redirects within the API.
    const target =
      [301, 307, 308].includes(status) && URL.canParse(location, url) ? new URL(location, url).href : '';
    const isMoved = isApi(url) && isApi(target) && redirects > 0;
    if (!isMoved && status < 500 && status !== 429) return response;
    await this.read(response);
    if (isMoved) return this.send(target, method, body, redirects - 1);
    const after = response.headers.get('retry-after') ?? '';
    const wait = /^\d+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - Date.now();
    throw new ForgeError(
      'unavailable',
      `${this.api} answered ${status}. Try again later.`,
      wait > 0 ? wait : undefined,
    );
  }

  private async parse<T>(response: Response, shape: z.ZodType<T>): Promise<T> {
    const { ok, status } = response;
    const reply = parseJson(await this.read(response));
    const parsed = shape.safeParse(reply);
    if (ok && parsed.success) return parsed.data;
    if (ok || (reply === undefined && ![401, 403, 413].includes(status))) {
      const advice = "Check apiUrl: it is usually the forge's address followed by /api/v1.";
      throw new ForgeError(
        'refused',
        `${this.api} answered ${status}, but not as Gitea's API does. ${advice}`,
      );
    }
    const { data } = z.object({ message: text }).safeParse(reply);
    const reason = this.shorten(`${status} ${data?.message ?? ''}`);
    const { owner, repo } = this.access;
    if (status === 404 && response.url !== this.repo) await this.get('', z.object({ id }));
    else if ([401, 403, 404].includes(status)) {
      const advice = `Check the repository's name, and that the token is valid and has ${gitea.scopes}.`;
      throw new ForgeError('token', `Gitea refused the token for ${owner}/${repo} (${reason}). ${advice}`);
    }
    throw new ForgeError('refused', `Gitea refused the request (${reason}).`);
  }

  /** The body, or its last `limit` bytes. */
  private async read(response: Response, limit = Infinity) {
    const chunks: Uint8Array[] = [];
    let size = 0;
    try {
      for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
        chunks.push(chunk);
        size += chunk.length;
        while (chunks[0] && size - chunks[0].length >= limit) size -= chunks.shift()?.length ?? 0;
      }
    } catch (error) {
      this.lost(error);
    }
    return Buffer.concat(chunks).subarray(-limit).toString();
  }

  private lost(error: unknown): never {
    const cause = this.shorten(rootCause(error));
    const advice = networkAdvice(this.api, cause, this.access.env);
    throw new ForgeError('unavailable', `Could not reach ${this.api}: ${cause}. ${advice}`.trim());
  }

  /** A server or the HTTP library may quote the token. */
  private shorten(message: string) {
    return message.replaceAll(this.access.token, '[token]').replace(/\s+/g, ' ').trim().slice(0, 300);
  }
}

function toPull({
  number,
  html_url,
  state,
  merged,
  mergeable,
  head,
  base,
  body,
}: z.infer<typeof Detailed>): Pull {
  const isOpen = state === 'open';
  return {
    number,
    url: html_url,
    state: merged ? 'merged' : isOpen ? 'open' : 'closed',
    head: head.sha,
    base: base.label,
    body,
    // Nor is it mergeable as a draft, or while Gitea checks.
    mayConflict: isOpen && !mergeable,
  };
}

function parseJson(source: string): unknown {
  try {
    return JSON.parse(source);
  } catch {
    return undefined;
  }
}

const tooMany = () =>
  new ForgeError('refused', `Gitea lists more than ${MAX_ITEMS} items here, which is more than Belay reads.`);
