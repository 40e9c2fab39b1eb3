// A double of GitHub Enterprise Server on loopback. GitHub's own description judges each request and each reply.
import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { cpSync } from 'node:fs';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { defer } from '../cleanup.ts';
import { makeFolder, makeRemote } from '../repo.ts';
import { loadDescription } from './description.ts';
import { createRepo } from './repo.ts';
import { failure, ROUTES } from './routes.ts';

const PREFIX = '/api/v3';
const HOUR_MS = 3_600_000;
const PERMISSIONS = { owner: 'admin', author: 'write', teammate: 'write', stranger: 'read' };

export async function startGitHub() {
  const description = await loadDescription();
  const users = Object.fromEntries(
    Object.entries(PERMISSIONS).map(([login, permission]) => [
      login,
      { login, permission, token: `ghp_${randomBytes(18).toString('hex')}` },
    ]),
  );
  const violations = [];
  const requests = [];
  const repos = new Map();
  const revoked = new Set();
  const quotas = new Map();
  const failures = [];

  const storage = await startStorage();
  const url = await listen(async (request, response) => {
    try {
      await serve(request, response);
    } catch (error) {
      violations.push(`${request.method} ${request.url}: ${error.stack}`);
      response.destroy();
    }
  });

  function quotaOf(user) {
    if (!(quotas.get(user.login)?.resetAt > Date.now()))
      quotas.set(user.login, { limit: 5000, remaining: 5000, resetAt: Date.now() + HOUR_MS });
    return quotas.get(user.login);
  }

  async function serve(request, response) {
    const { method } = request;
    const target = new URL(request.url, url);
    const path = target.pathname.startsWith(`${PREFIX}/`) ? target.pathname.slice(PREFIX.length) : '';
    const sent = await text(request);
    const body = sent ? JSON.parse(sent) : undefined;
    const { operation, params, problems } = description.readRequest(method, path, target.searchParams, body);
    if (!request.headers['user-agent']) problems.push('no User-Agent');
    const token = /^(?:bearer|token) (.+)/i.exec(request.headers.authorization ?? '')?.[1];
    const user = Object.values(users).find((user) => user.token === token && !revoked.has(token));
    const quota = user && quotaOf(user);
    const isLimited = quota?.remaining === 0;
    const fault = takeFailure(`${method} ${path}`);

    function answer() {
      if (problems.length > 0) return failure(operation ? 422 : 404, problems.join(', '));
      if (fault?.status) return { ...failure(fault.status, fault.message), headers: fault.headers };
      if (!user) return failure(401, 'Bad credentials');
      if (isLimited) return failure(403, `API rate limit exceeded for user ${user.login}.`);
      const repo = repos.get(`${params.owner}/${params.repo}`);
      if (!repo) return failure(404, 'Not Found');
      return ROUTES[operation.operationId]({ ...params, repo, body, user, users, storage, target });
    }

    const reply = answer();
    const headers = { date: new Date(Date.now()).toUTCString() };
    let { status } = reply;
    const data = problems.length > 0 ? reply.body : description.fillReply(operation, status, reply.body);
    let json = JSON.stringify(data);
    if (problems.length === 0) problems.push(...description.checkReply(method, operation, status, data));
    if (method === 'GET' && status === 200) {
      // Of the body alone, so it does not change when only `Link` would.
      headers.etag = `W/"${createHash('sha256').update(json).digest('hex')}"`;
      if (request.headers['if-none-match'] === headers.etag) [status, json] = [304, undefined];
    }
    const counted = Boolean(quota) && !isLimited && status !== 304;
    if (counted) quota.remaining--;
    if (quota) Object.assign(headers, rateLimitHeaders(quota));
    if (json) headers['content-type'] = 'application/json; charset=utf-8';
    Object.assign(headers, status !== 304 && reply.headers, fault?.headers);

    violations.push(...problems.map((problem) => `${method} ${path}: ${problem}`));
    requests.push({ method, path: path + target.search, status, counted });
    response.writeHead(status, headers);
    if (fault?.drop) response.write(json?.slice(0, 1) ?? '', () => response.destroy());
    else response.end(json);
  }

  function addRepo(bare) {
    const { state, controls } = createRepo(url, users.owner.login, `repo-${repos.size + 1}`, bare);
    repos.set(state.fullName, state);
    return controls;
  }

  function takeFailure(request) {
    const index = failures.findIndex(({ match }) => match.test(request));
    const fault = failures[index];
    if (fault && --fault.times === 0) failures.splice(index, 1);
    return fault;
  }

  return {
    url,
    apiUrl: url + PREFIX,
    host: new URL(url).host,
    users,
    violations,
    requests,
    storage,
    setRateLimit({ remaining, resetInMs = HOUR_MS, limit = 5000 }, user = users.author) {
      quotas.set(user.login, { limit, remaining, resetAt: Date.now() + resetInMs });
    },
    /**
     * Spoils the next `times` requests whose "METHOD /path" fits `match`. With `status`, they are answered so and have
     * no effect. With `drop`, they take effect and the reply breaks off. `headers` are added to the reply.
     */
    failNext(fault = { status: 503 }) {
      failures.push({ times: 1, match: /./, message: 'Server Error', ...fault });
    },
    /** The next request meets the secondary rate limit, which does not always name a time. */
    limitNext({ status = 403, retryAfterSeconds } = {}) {
      const headers = retryAfterSeconds ? { 'retry-after': retryAfterSeconds } : {};
      this.failNext({ status, headers, message: 'You have exceeded a secondary rate limit.' });
    },
    revoke: (user) => void revoked.add(user.token),
    newRepo: async (files) => addRepo(makeRemote(files).dir),
    /** A new repository with the branches of `repo`, which is much quicker than making them again. */
    copyRepo(repo) {
      const bare = makeFolder();
      cpSync(repo.bare, bare, { recursive: true, filter: (path) => !path.endsWith('.sample') });
      return addRepo(bare);
    },
  };
}

function rateLimitHeaders({ limit, remaining, resetAt }) {
  return {
    'x-ratelimit-limit': limit,
    'x-ratelimit-remaining': remaining,
    'x-ratelimit-used': limit - remaining,
    'x-ratelimit-reset': Math.ceil(resetAt / 1000),
    'x-ratelimit-resource': 'core',
  };
}

/** The other origin, which logs are downloaded from. Set `status` to make it fail. */
async function startStorage() {
  const storage = { files: new Map(), requests: [], status: 200 };
  storage.url = await listen(({ url: path, headers }, response) => {
    storage.requests.push({ path, hasToken: 'authorization' in headers });
    const file = storage.files.get(path);
    response.writeHead(file === undefined ? 404 : storage.status, { 'content-type': 'text/plain' }).end(file);
  });
  return storage;
}

async function listen(handle) {
  const server = createServer(handle);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  defer(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}
