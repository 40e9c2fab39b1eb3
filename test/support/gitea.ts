// A real Gitea on loopback, with four accounts, and repositories on which a test acts as the people around a pull request.
import { execFile, execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { chownSync, closeSync, copyFileSync, linkSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { defer } from './cleanup.ts';
import { fromConda } from './installs.ts';
import { freePort } from './postgres.ts';
import { commitFiles, git, makeFolder, makeRepo, type Files } from './repo.ts';
import { eventually } from './wait.ts';

const PASSWORD = 'not-a-secret';

/** Nothing that reaches outside, and nothing that costs time and that a pull request does not need. */
const settings = (folder, port, pageSize) => `
WORK_PATH = ${folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
PATH = ${folder}/gitea.db
SQLITE_JOURNAL_MODE = WAL&_synchronous=OFF
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
INTERNAL_TOKEN = ${randomBytes(32).toString('hex')}
PASSWORD_HASH_ALGO = pbkdf2$1$16
[api]
MAX_RESPONSE_ITEMS = ${pageSize}
[git.config]
core.fsync = none
[repository.signing]
SIGNING_KEY = none
[queue]
TYPE = channel
[indexer]
ISSUE_INDEXER_TYPE = db
[oauth2]
ENABLED = false
[migrations]
ALLOWED_DOMAINS = none.invalid
[mirror]
ENABLED = false
[packages]
ENABLED = false
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
[i18n]
LANGS = en-US
NAMES = English
[log]
LEVEL = Warn
`;

/** After `stop`, `start` brings it back as it was, on the same port. */
export async function startGitea({ pageSize = 50 } = {}) {
  const [installed, port] = await Promise.all([fromConda('gitea-1.25', 'gitea=1.25'), freePort()]);
  const [cwd, host] = [makeFolder(), `127.0.0.1:${port}`];
  const [url, program, config, log] = [
    `http://${host}`,
    ...['gitea', 'app.ini', 'log.txt'].map((name) => join(cwd, name)),
  ];
  // Gitea refuses to run as root, and another user may be unable to enter the cache.
  const uid = process.getuid() === 0 ? Number(execFileSync('id', ['-u', 'nobody'])) : undefined;
  linkOrCopy(join(installed, 'bin', 'gitea'), program);
  writeFileSync(config, settings(cwd, port, pageSize));
  if (uid) for (const path of [cwd, config]) chownSync(path, uid, 0);
  const options = { cwd, uid, env: { PATH: process.env.PATH, HOME: cwd, LC_ALL: 'C' } };

  let server;
  async function start() {
    const output = openSync(log, 'a');
    server = spawn(program, ['web', '--config', config], { ...options, stdio: ['ignore', output, output] });
    closeSync(output);
    await eventually(() => {
      if (server.exitCode !== null) throw new Error(`Gitea exited:\n${readFileSync(log, 'utf8')}`);
      return fetch(`${url}/api/v1/version`).then(
        (response) => response.json(),
        () => false,
      );
    }, 'Gitea answers');
  }
  async function stop() {
    if (server.kill('SIGKILL')) await once(server, 'exit');
  }

  /** `path` follows `/api/v1`. Gives the parsed reply, or throws an error that has the `status`. */
  async function api(user, method, path, body?) {
    const response = await fetch(`${url}/api/v1${path}`, {
      method,
      headers: {
        authorization: `Basic ${btoa(`${user.login}:${user.token}`)}`,
        'content-type': 'application/json',
        // A kept connection can be closed by the server while a synchronous git command blocks this process.
        connection: 'close',
      },
      body: body && JSON.stringify(body),
    });
    const [{ ok, status }, text] = [response, await response.text()];
    if (!ok) throw Object.assign(new Error(`${method} ${path}: ${status} ${text}`), { status });
    return text ? JSON.parse(text) : undefined;
  }

  async function signIn(login, scopes) {
    const body = { name: randomBytes(8).toString('hex'), scopes };
    const { sha1 } = await api({ login, token: PASSWORD }, 'POST', `/users/${login}/tokens`, body);
    return { login, token: sha1 };
  }
  async function newUser(login, scopes = ['all']) {
    const account = { username: login, email: `${login}@example.com`, password: PASSWORD };
    await api(owner, 'POST', '/admin/users', { ...account, must_change_password: false });
    return signIn(login, scopes);
  }

  defer(stop);
  await start();
  const admin = ['--admin', '--username=owner', '--email=owner@example.com', `--password=${PASSWORD}`];
  await promisify(execFile)(program, ['admin', 'user', 'create', '--config', config, ...admin], options);
  const owner = await signIn('owner', ['all']);
  const users = {
    owner,
    // No more than the docs tell a user to give.
    author: await newUser('author', ['write:repository', 'write:issue']),
    teammate: await newUser('teammate'),
    stranger: await newUser('stranger'),
  };

  let count = 0;
  const newRepo = (files: Files = { 'a.txt': 'one\n' }) =>
    createRepo({ api, users, pageSize }, `repo-${++count}`, files);
  return { url, host, start, stop, users, api, newUser, newRepo };
}

function linkOrCopy(from, to) {
  try {
    linkSync(from, to);
  } catch {
    copyFileSync(from, to);
  }
}

/** A public repository of `owner`, to which `author` and `teammate` may write. */
async function createRepo({ api, users, pageSize }, name, files: Files) {
  const { owner, author, teammate } = users;
  const { clone_url: url } = await api(owner, 'POST', '/user/repos', { name, default_branch: 'main' });
  const path = `/repos/${owner.login}/${name}`;
  const get = (route) => api(owner, 'GET', path + route);
  for (const { login } of [author, teammate])
    await api(owner, 'PUT', `${path}/collaborators/${login}`, { permission: 'write' });

  const helperOf = ({ login, token }) => `!f() { echo username=${login}; echo password=${token}; }; f`;
  const checkout = makeRepo(files);
  git(checkout, 'remote', 'add', 'origin', url);
  git(checkout, 'config', 'credential.helper', helperOf(author));
  git(checkout, 'push', '--quiet', '--set-upstream', 'origin', 'main');
  git(checkout, 'remote', 'set-head', 'origin', 'main');
  // Gitea takes note of a push in the background, and has no pull requests for a repository that it thinks empty.
  await eventually(async () => !(await get('')).empty);

  const scratch = makeRepo();
  const head = (branch) => git(scratch, 'ls-remote', url, `refs/heads/${branch}`).split('\t')[0] || undefined;
  const fetchBranch = (branch) => git(scratch, 'fetch', '--quiet', url, `refs/heads/${branch}`);

  async function getAll(route) {
    const items = [];
    for (let page = 1; items.length === (page - 1) * pageSize; page++)
      items.push(...(await get(`${route}limit=${pageSize}&page=${page}`)));
    return items;
  }

  /** By the list, since each look at the pull request itself makes Gitea begin an unfinished check again. */
  const untilMergeable = (number) =>
    eventually(
      async () =>
        (await getAll('/pulls?state=open&')).some((pull) => pull.number === number && pull.mergeable),
      `#${number} can be merged`,
    );

  return {
    url,
    checkout,
    untilMergeable,
    name,
    /** Its routes in `api` start with this. */
    path,
    /** Undefined if there is no such branch. */
    head,
    pulls: async () => (await getAll('/pulls?state=all&')).sort((a, b) => a.number - b.number),

    /** In the conversation and on lines. What a review itself says is left out. */
    async comments(number) {
      const all = await get(`/issues/${number}/comments`);
      for (const { id, state } of await getAll(`/pulls/${number}/reviews?`))
        if (state !== 'PENDING') all.push(...(await get(`/pulls/${number}/reviews/${id}/comments`)));
      return all
        .sort((a, b) => a.id - b.id)
        .map(({ user, body, path, position, original_position }) => ({
          author: user.login,
          body,
          ...(path && { path, line: position || original_position }),
        }));
    },

    comment: (user, number, body) => api(user, 'POST', `${path}/issues/${number}/comments`, { body }),

    /** A negative `line` is on the old side of the diff. */
    review: (user, number, { event, body = '', comments = [] }) =>
      api(user, 'POST', `${path}/pulls/${number}/reviews`, {
        event,
        body,
        comments: comments.map(({ line, ...comment }) => ({
          ...comment,
          ...(line < 0 ? { old_position: -line } : { new_position: line }),
        })),
      }),

    setCheck: (sha, { name, state, description = '', url = '' }) =>
      api(owner, 'POST', `${path}/statuses/${sha}`, { context: name, state, description, target_url: url }),

    /** Commits on top of `branch`, or of `main` if it is new, and gives the commit's id. */
    push(user, branch, files: Files, message?) {
      fetchBranch(head(branch) ? branch : 'main');
      git(scratch, 'checkout', '--quiet', '--force', '--detach', 'FETCH_HEAD');
      const sha = commitFiles(scratch, files, message);
      git(scratch, '-c', `credential.helper=${helperOf(user)}`, 'push', url, `HEAD:refs/heads/${branch}`);
      return sha;
    },

    /** The exact text, or undefined if there is no such file. */
    file(branch, name) {
      fetchBranch(branch);
      if (!git(scratch, 'ls-tree', 'FETCH_HEAD', '--', name)) return undefined;
      return execFileSync('git', ['cat-file', 'blob', `FETCH_HEAD:${name}`], {
        cwd: scratch,
        encoding: 'utf8',
      });
    },

    async merge(number, style = 'merge', { deleteBranch = false } = {}) {
      await untilMergeable(number);
      const body = { Do: style, delete_branch_after_merge: deleteBranch };
      await eventually(() =>
        api(owner, 'POST', `${path}/pulls/${number}/merge`, body).then(
          () => true,
          (error) => {
            // A push has just made it check again.
            if (!/try again later/i.test(error.message)) throw error;
          },
        ),
      );
    },

    close: (number) => api(owner, 'PATCH', `${path}/pulls/${number}`, { state: 'closed' }),

    protect: (pattern) =>
      api(owner, 'POST', `${path}/branch_protections`, { rule_name: pattern, enable_push: false }),
  };
}
