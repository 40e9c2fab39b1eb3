import { once } from 'node:events';
import { createServer } from 'node:http';
import { MAX_LOG_BYTES } from '../../activities/pulls/forges/forge.ts';
import { gitea as kind } from '../../activities/pulls/forges/gitea/index.ts';
import { defer } from '../support/cleanup.ts';
import { startGitea } from '../support/gitea.ts';
import { freePort } from '../support/postgres.ts';
import { eventually } from '../support/wait.ts';

const BRANCH = 'belay/fix#1';
const WORKFLOW = 'on: push\njobs:\n  test:\n    runs-on: any\n    steps:\n      - run: make\n';

let gitea, repo, forge, pull, owner, author, teammate, stranger;

const connect = (more = {}) =>
  kind.connect({
    apiUrl: kind.defaultApiUrl(gitea.url),
    owner: 'owner',
    repo: repo.name,
    token: author.token,
    env: {},
    ...more,
  });
const open = (branch, more = {}) =>
  forge.createPull({ branch, base: 'main', title: 'Fix', body: 'Why', draft: false, ...more });
const failure = (attempt) =>
  attempt.then(
    () => ({}),
    ({ kind, message, retryAfterMs }) => ({ kind, message, retryAfterMs }),
  );
const admin = (method, path, body?) => gitea.api(owner, method, path, body);

async function serve(handle) {
  const server = createServer(handle).listen(0, '127.0.0.1');
  await once(server, 'listening');
  defer(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}/api/v1`;
}

beforeAll(async () => {
  // So small a page makes every list take several.
  gitea = await startGitea({ pageSize: 2 });
  ({ owner, author, teammate, stranger } = gitea.users);
  repo = await gitea.newRepo({ 'a:b.txt': '1\n2\n3\n' });
  forge = connect();
  repo.push(author, BRANCH, { 'a:b.txt': '1\ntwo\n3\nfour\n', 'new.txt': 'new\n' });
  pull = await open(BRANCH);
});

test('a pull request is found by its branch, and not by the same name in a fork', async () => {
  expect(pull).toMatchObject({
    number: 1,
    state: 'open',
    head: repo.head(BRANCH),
    base: 'main',
    body: 'Why',
  });
  await gitea.api(stranger, 'POST', `${repo.path}/forks`, {});
  await gitea.api(stranger, 'POST', `${repo.path}/pulls`, {
    head: `stranger:${BRANCH}`,
    base: 'main',
    title: 'Mine',
  });
  expect(await forge.findPull(BRANCH)).toMatchObject({
    number: 1,
    url: `${gitea.url}/owner/${repo.name}/pulls/1`,
  });
  expect(await forge.findPull('other')).toBeUndefined();
  await repo.untilMergeable(1);
  expect((await forge.getPull(1)).mayConflict).toBe(false);
});

test('comments come oldest first, without a review that is not submitted', async () => {
  await repo.review(stranger, 1, {
    event: 'PENDING',
    body: 'Unsent',
    comments: [{ path: 'new.txt', line: 1, body: 'Unsent' }],
  });
  await repo.comment(stranger, 1, 'First');
  const comments = [
    { path: 'a:b.txt', line: 4, body: 'New side' },
    { path: 'a:b.txt', line: -2, body: 'Old side' },
    { path: 'new.txt', line: 1, body: 'New file' },
  ];
  await repo.review(teammate, 1, { event: 'REQUEST_CHANGES', body: 'Not yet', comments });
  await repo.review(owner, 1, { event: 'REQUEST_CHANGES', body: 'Nor for me' });
  await forge.postComment(1, 'Last');
  expect(await forge.listComments(1)).toMatchObject([
    { author: 'stranger', body: 'First', asksForChanges: false },
    { author: 'teammate', body: 'Not yet', asksForChanges: true },
    ...comments.map((comment) => ({ ...comment, line: Math.abs(comment.line), asksForChanges: true })),
    { author: 'owner', body: 'Nor for me', asksForChanges: true },
    { author: 'author', body: 'Last', asksForChanges: false },
  ]);
});

test('an answer lands in its thread, on either side, even when the line or the file is gone', async () => {
  const sha = repo.push(author, BRANCH, { 'a:b.txt': '1\n', 'new.txt': null });
  expect((await forge.getPull(1)).head).toBe(sha);
  await eventually(
    async () => (await admin('GET', `${repo.path}/git/refs/pull/1/head`))[0].object.sha === sha,
  );
  const asked = (await forge.listComments(1)).filter(({ thread }) => thread);
  for (const { thread } of asked) await forge.postComment(1, 'Done', thread);
  expect((await forge.listComments(1)).slice(-3)).toMatchObject(
    asked.map(({ thread, path, line }) => ({ author: 'author', body: 'Done', thread, path, line })),
  );
});

test('a review stops asking for changes once it is dismissed, or its author approves', async () => {
  const asking = async () => (await forge.listComments(1)).filter((said) => said.asksForChanges);
  await repo.review(teammate, 1, {
    event: 'APPROVED',
    comments: [{ path: 'a:b.txt', line: 1, body: 'Good' }],
  });
  const [{ id }, ...others] = await asking();
  expect(others).toEqual([]);
  await admin('POST', `${repo.path}/pulls/1/reviews/${id.replace('review-', '')}/dismissals`, {
    message: 'No',
  });
  expect(await asking()).toEqual([]);
});

test('an account that is gone has no name', async () => {
  await repo.comment(await gitea.newUser('leaver'), 1, 'Bye');
  await admin('DELETE', '/admin/users/leaver');
  expect((await forge.listComments(1)).at(-1)).toMatchObject({ author: '', body: 'Bye' });
});

test('only the latest run of a check counts, and a warning is no failure', async () => {
  const sha = repo.head(BRANCH);
  expect(await forge.listChecks(sha)).toEqual([]);
  await repo.setCheck(sha, { name: 'success', state: 'failure' });
  const states = {
    pending: 'pending',
    success: 'passed',
    warning: 'passed',
    skipped: 'passed',
    failure: 'failed',
    error: 'failed',
  };
  const url = 'https://ci.invalid/owner/repo-1/actions/runs/1/jobs/0';
  for (const state in states) await repo.setCheck(sha, { name: state, state, description: 'Summary', url });
  const checks = await forge.listChecks(sha);
  expect(checks.map(({ name, state }) => [name, state]).sort()).toEqual(Object.entries(states).sort());
  expect(await forge.readLog(checks[0])).toBe('Summary');
});

test('a draft can be edited and moved to another base, and is found after it is closed', async () => {
  await admin('POST', `${repo.path}/branches`, { new_branch_name: 'upper', old_ref_name: BRANCH });
  const sha = repo.push(author, 'upper', { 'upper.txt': 'up\n' });
  const { number } = await open('upper', { base: BRANCH, draft: true });
  expect((await repo.pulls()).at(-1)).toMatchObject({ title: 'WIP: Fix', draft: true });
  await forge.updatePull(number, { base: 'main' });
  expect(await forge.getPull(number)).toMatchObject({ base: 'main', body: 'Why' });
  await forge.updatePull(number, { body: 'Because' });
  await repo.close(number);
  await admin('DELETE', `${repo.path}/branches/upper`);
  expect(await forge.findPull('upper')).toMatchObject({
    number,
    state: 'closed',
    body: 'Because',
    head: sha,
  });
});

test('what the forge will not do is refused in its own words', async () => {
  expect(await failure(open(BRANCH))).toMatchObject({
    kind: 'refused',
    message: expect.stringContaining('already exists'),
  });
  expect(await failure(open('missing'))).toMatchObject({ kind: 'refused' });
  expect(await failure(forge.getPull(99))).toMatchObject({ kind: 'refused' });
});

test('the head of a merged pull request is what was merged, whatever is pushed later', async () => {
  const head = repo.head(BRANCH);
  await repo.merge(1, 'squash');
  repo.push(author, BRANCH, { '.gitea/workflows/ci.yml': WORKFLOW });
  expect(await forge.findPull(BRANCH)).toMatchObject({
    number: 1,
    state: 'merged',
    head,
    mayConflict: false,
  });
});

test("the end of an Actions job's log is read, by an owner or in a public repository", async () => {
  let headers = {};
  async function asRunner(method, body) {
    const response = await fetch(`${gitea.url}/api/actions/runner.v1.RunnerService/${method}`, {
      method: 'POST',
      headers: { ...headers, 'content-type': 'application/json' },
      body: JSON.stringify(body),
    });
    return response.json();
  }
  const { token } = await admin('POST', `${repo.path}/actions/runners/registration-token`);
  const { runner } = await asRunner('Register', { token, name: 'runner', labels: ['any'] });
  headers = { 'x-runner-uuid': runner.uuid, 'x-runner-token': runner.token };
  const { id } = await eventually(async () => (await asRunner('FetchTask', {})).task);
  const lines = ['The start', ...Array(140).fill('x'.repeat(60_000)), 'The end'];
  const rows = lines.map((content) => ({ time: new Date(), content }));
  await asRunner('UpdateLog', { taskId: id, rows, noMore: true });
  await asRunner('UpdateTask', { state: { id, result: 'RESULT_FAILURE', stoppedAt: new Date() } });

  const [check] = await forge.listChecks(repo.head(BRANCH));
  expect(check).toMatchObject({
    state: 'failed',
    url: `${gitea.url}/owner/${repo.name}/actions/runs/1/jobs/0`,
  });
  const log = await forge.readLog(check);
  expect([log.length, log.slice(-8)]).toEqual([MAX_LOG_BYTES, 'The end\n']);
  await admin('PATCH', repo.path, { private: true });
  expect((await connect({ token: owner.token }).readLog(check)) === log).toBe(true);
  expect(await forge.readLog(check)).toBe(check.summary);
});

const writersAmong = async (forge, logins) => {
  const answers = await Promise.all(logins.map((login) => forge.canWrite(login)));
  return logins.filter((_, index) => answers[index]);
};

test('a plain collaborator can tell who may push', async () => {
  await admin('PUT', `${repo.path}/collaborators/stranger`, { permission: 'read' });
  const logins = ['owner', 'author', 'Teammate', 'stranger', 'Ghost', 'gitea-actions', ''];
  expect(await writersAmong(forge, logins)).toEqual(['owner', 'author', 'Teammate']);
});

test('in an organization, only a team that may write code counts, and what is hidden counts as no', async () => {
  await admin('POST', '/orgs', { username: 'acme' });
  await admin('POST', '/orgs/acme/repos', { name: 'shared' });
  const bot = await gitea.newUser('bot', [
    'write:repository',
    'write:issue',
    'read:organization',
    'read:user',
  ]);
  async function addTeam(name, code, members) {
    const units_map = { 'repo.code': code, 'repo.issues': 'write', 'repo.pulls': 'write' };
    const { id } = await admin('POST', '/orgs/acme/teams', {
      name,
      permission: 'write',
      units_map,
      includes_all_repositories: true,
    });
    for (const login of members) await admin('PUT', `/teams/${id}/members/${login}`);
  }
  const writers = ({ token }) =>
    writersAmong(connect({ owner: 'acme', repo: 'shared', token }), [
      'owner',
      'author',
      'teammate',
      'stranger',
    ]);
  await admin('PUT', '/repos/acme/shared/collaborators/author', { permission: 'write' });
  await addTeam('coders', 'write', ['bot', 'teammate']);
  expect(await writers(author)).toEqual(['owner', 'author', 'teammate']);
  await addTeam('triage', 'read', ['stranger']);
  expect(await writers(bot)).toEqual(['owner', 'author', 'teammate']);
  expect(await writers(owner)).toEqual(['owner', 'author', 'teammate']);
  expect(await writers(author)).toEqual(['author']);
  const outsider = await gitea.newUser('outsider');
  expect(await writers(outsider)).toEqual(['owner']);
});

test('a wrong token or repository says what to check, and never shows the token', async () => {
  const reader = await gitea.newUser('reader', ['read:user']);
  for (const wrong of [{ token: 'a1'.repeat(20) }, { token: reader.token }, { repo: 'missing' }]) {
    const { kind, message } = await failure(connect(wrong).checkAccess());
    expect([kind, message]).toEqual(['token', expect.stringContaining("Check the repository's name")]);
    expect(message).not.toMatch(/[\da-f]{40}/);
  }
});

test('an address that is not the API is named as the fault', async () => {
  const page = await serve((_, response) => response.end('<html>'));
  for (const apiUrl of [gitea.url, page])
    expect(await failure(connect({ apiUrl }).checkAccess())).toMatchObject({
      kind: 'refused',
      message: expect.stringContaining('Check apiUrl'),
    });
});

test('a forge that is down or busy is unavailable, for as long as it says', async () => {
  const down = `http://127.0.0.1:${await freePort()}/api/v1`;
  expect(await failure(connect({ apiUrl: down }).getPull(1))).toMatchObject({
    kind: 'unavailable',
    message: expect.stringContaining('ECONNREFUSED'),
  });
  for (const status of [429, 503]) {
    const apiUrl = await serve((_, response) => response.writeHead(status, { 'retry-after': '7' }).end());
    expect(await failure(connect({ apiUrl }).getPull(1))).toMatchObject({
      kind: 'unavailable',
      retryAfterMs: 7000,
    });
  }
});

test('a renamed repository is followed, but a redirect to another origin is not', async () => {
  await admin('PATCH', repo.path, { name: 'renamed' });
  await forge.postComment(1, 'Still here');
  expect((await forge.listComments(1)).at(-1).body).toBe('Still here');
  const location = `${gitea.url}/api/v1/repos/owner/renamed/pulls/1`;
  const apiUrl = await serve((_, response) => response.writeHead(307, { location }).end());
  expect(await failure(connect({ apiUrl }).getPull(1))).toMatchObject({ kind: 'refused' });
});
