import { jest } from '@jest/globals';
import { MAX_ITEMS, MAX_LOG_BYTES } from '../../activities/pulls/forges/forge.ts';
import { github as kind } from '../../activities/pulls/forges/github/index.ts';
import { loadDescription } from '../support/github/description.ts';
import { startGitHub } from '../support/github/index.ts';
import { PASSWORD, startProxy } from '../support/proxy.ts';
import { commitFiles, git } from '../support/repo.ts';

const DRAFT = { branch: 'belay/one', base: 'main', title: 'Fix it', body: 'The report', draft: false };

let original, github, repo, users, head;

/** A new connection each time, as each poll has. */
const forge = (access = {}) =>
  kind.connect({
    apiUrl: github.apiUrl,
    owner: repo.owner,
    repo: repo.name,
    token: users.author.token,
    env: {},
    ...access,
  });
const errorOf = (attempt) =>
  attempt.then(
    () => Promise.reject(new Error('It did not fail.')),
    (error) => error,
  );
const bodies = async () => (await forge().listComments(1)).map(({ body }) => body);
const states = async () =>
  (await forge().listChecks(head)).map(({ name, state }) => `${name} ${state}`).sort();
const firstLog = async () => forge().readLog((await forge().listChecks(head))[0]);
const skipTime = (ms) => {
  const now = Date.now() + ms;
  jest.spyOn(Date, 'now').mockReturnValue(now);
};

async function poll() {
  const before = github.requests.length;
  await forge().listChecks((await forge().getPull(1)).head);
  await forge().listComments(1);
  const made = github.requests.slice(before);
  return { made: made.length, counted: made.filter(({ counted }) => counted).length };
}

async function addComments(count) {
  for (let index = 0; index < count; index++) await repo.comment(users.teammate, 1, `Comment ${index}`);
}

beforeAll(async () => {
  original = await (await startGitHub()).newRepo({ 'a.txt': 'one\n' });
  head = commitFiles(original.checkout, { 'a.txt': 'two\n' });
  git(original.checkout, 'push', '--quiet', 'origin', `HEAD:refs/heads/${DRAFT.branch}`);
});

beforeEach(async () => {
  github = await startGitHub();
  users = github.users;
  repo = github.copyRepo(original);
  await forge().createPull(DRAFT);
});

afterEach(() => {
  jest.restoreAllMocks();
  expect(github.violations).toEqual([]);
});

test('each edition of GitHub has its own API and tokens', () => {
  const origins = ['https://github.com', 'https://acme.ghe.com', 'https://git.example.com:8443'];
  expect(origins.map((origin) => kind.defaultApiUrl(origin))).toEqual([
    'https://api.github.com',
    'https://api.acme.ghe.com',
    'https://git.example.com:8443/api/v3',
  ]);
  expect(kind.tokenVariables('acme.ghe.com')).toEqual(['GH_TOKEN', 'GITHUB_TOKEN']);
  expect(kind.tokenVariables('git.example.com')).toEqual([
    'GH_ENTERPRISE_TOKEN',
    'GITHUB_ENTERPRISE_TOKEN',
    'GH_TOKEN',
    'GITHUB_TOKEN',
  ]);
  expect(kind.tokenCommand('github.com')).toEqual(['gh', 'auth', 'token', '--hostname', 'github.com']);
});

describe('pull requests', () => {
  test('one is found by its branch: the open one, or else the latest closed one', async () => {
    expect(await forge().findPull('belay/other')).toBeUndefined();
    expect(await forge().findPull(DRAFT.branch)).toEqual({
      number: 1,
      url: `${github.url}/owner/${repo.name}/pull/1`,
      state: 'open',
      head,
      base: 'main',
      body: 'The report',
      mayConflict: false,
    });
    await repo.push(users.teammate, 'release', { 'b.txt': 'b\n' });
    await forge().createPull({ ...DRAFT, base: 'release' });
    await repo.close(2);
    expect(await forge().findPull(DRAFT.branch)).toMatchObject({ number: 1, state: 'open' });
    await repo.close(1);
    expect(await forge().findPull(DRAFT.branch)).toMatchObject({ number: 2, state: 'closed' });
  });

  test("a teammate's commit, a conflict and an update are all seen", async () => {
    const theirs = await repo.push(users.teammate, DRAFT.branch, { 'b.txt': 'b\n' });
    await repo.push(users.teammate, 'release', { 'c.txt': 'c\n' });
    await repo.push(users.teammate, 'main', { 'a.txt': 'three\n' });
    expect(await forge().getPull(1)).toMatchObject({ head: theirs, mayConflict: true });
    await forge().updatePull(1, { base: 'release' });
    expect(await forge().getPull(1)).toMatchObject({
      base: 'release',
      body: 'The report',
      mayConflict: false,
    });
    await forge().updatePull(1, { body: '' });
    expect(await forge().getPull(1)).toMatchObject({ base: 'release', body: '' });
  });

  test.each(['merge', 'squash'])('a %s is seen as merged', async (style) => {
    await repo.merge(1, style, { deleteBranch: true });
    expect(await repo.pulls()).toMatchObject([{ state: 'closed', merged: true }]);
    expect(await forge().getPull(1)).toMatchObject({ state: 'merged', head, mayConflict: false });
    expect(await repo.file('main', 'a.txt')).toBe('two\n');
  });
});

describe('checks', () => {
  test('the latest of each status and run is listed, and only what code can fix has failed', async () => {
    await repo.setCheck(head, { name: 'deploy', state: 'pending' });
    await repo.setCheck(head, { name: 'deploy', state: 'error' });
    await repo.setCheck(head, { name: 'success', state: 'failure', log: '' });
    const conclusions = 'success neutral skipped failure timed_out cancelled action_required pending'.split(
      ' ',
    );
    for (const [index, state] of conclusions.entries())
      await repo.setCheck(head, { name: state, state, log: '', workflow: index + 1 });
    expect(await states()).toEqual([
      'action_required pending',
      'cancelled pending',
      'deploy failed',
      'failure failed',
      'neutral passed',
      'pending pending',
      'skipped passed',
      'success passed',
      'timed_out failed',
    ]);
  });

  test('jobs that were cancelled because another one failed are not waited for', async () => {
    await repo.setCheck(head, { name: 'linux', state: 'failure', log: '' });
    await repo.setCheck(head, { name: 'macos', state: 'cancelled', log: '' });
    expect(await states()).toEqual(['linux failed']);
  });

  test("a workflow's new run replaces its old one, but not another workflow's job of that name", async () => {
    await repo.setCheck(head, { name: 'test', state: 'failure', log: '', workflow: 1, suite: 1 });
    await repo.setCheck(head, { name: 'test', state: 'success', log: '', workflow: 2, suite: 2 });
    expect(await states()).toEqual(['test failed', 'test passed']);
    await repo.setCheck(head, { name: 'test', state: 'success', log: '', workflow: 1, suite: 3 });
    expect(await states()).toEqual(['test passed', 'test passed']);
    github.failNext({ status: 403, match: /actions/ });
    expect(await states()).toHaveLength(3);
  });

  test('all pages of them are read', async () => {
    for (let index = 0; index < 101; index++) {
      await repo.setCheck(head, { name: `status ${index}`, state: 'success' });
      await repo.setCheck(head, { name: `job ${index}`, state: 'success', log: '' });
    }
    expect(new Set(await states()).size).toBe(202);
    expect(new Set(await states()).size).toBe(202);
  });

  test('a token that may not read them is told which kind can', async () => {
    github.failNext({ status: 403, message: 'Resource not accessible by personal access token' });
    expect(await errorOf(forge().listChecks(head))).toMatchObject({
      kind: 'token',
      message: expect.stringMatching(/may not read the checks.*classic/),
    });
  });
});

describe('logs', () => {
  const annotations = [{ path: 'a.txt', start_line: 1, annotation_level: 'failure', message: 'Not one' }];
  const job = { name: 'test', state: 'failure', log: 'npm test\n1 failed\n', annotations };

  test("a job's log comes without timestamps, from storage that never sees the token", async () => {
    await repo.setCheck(head, job);
    expect(await firstLog()).toBe('npm test\n1 failed\n\na.txt:1: failure: Not one');
    expect(github.storage.requests).toEqual([{ path: expect.any(String), hasToken: false }]);
  });

  test('of a long log the last whole lines are kept', async () => {
    const line = `${'é'.repeat(500)}\n`;
    await repo.setCheck(head, { ...job, annotations: [], log: `first\n${line.repeat(9000)}last\n` });
    const log = await firstLog();
    expect(Buffer.byteLength(log)).toBeLessThanOrEqual(MAX_LOG_BYTES);
    expect(Buffer.byteLength(log)).toBeGreaterThan(MAX_LOG_BYTES * 0.9);
    expect([log.slice(0, line.length), log.slice(-5)]).toEqual([line, '\nlast']);
  });

  test('a log that has expired or is forbidden gives way to the annotations, and one that is down is waited for', async () => {
    await repo.setCheck(head, { ...job, log: null });
    expect(await firstLog()).toMatch(/expired[^]*Not one/);
    await repo.setCheck(head, job);
    github.failNext({ status: 403, match: /logs$/ });
    expect(await firstLog()).toMatch(/read access to Actions[^]*Not one/);
    github.storage.status = 503;
    expect(await errorOf(firstLog())).toMatchObject({ kind: 'unavailable' });
  });

  test('other checks give what they say of themselves', async () => {
    await repo.setCheck(head, { name: 'deploy', state: 'failure', description: 'No space' });
    expect(await firstLog()).toBe('No space');
    await repo.setCheck(head, {
      name: 'lint',
      state: 'failure',
      description: '1 error',
      output: { text: 'Bad' },
    });
    expect(await firstLog()).toBe('1 error\n\nBad');
  });
});

describe('comments', () => {
  const comments = [{ path: 'a.txt', line: 1, body: 'Why?' }];
  const asking = async () =>
    (await forge().listComments(1)).filter((comment) => comment.asksForChanges).map(({ body }) => body);

  test('all kinds come oldest first, and a reply joins its thread', async () => {
    await repo.comment({ login: 'ghost' }, 1, 'First');
    await repo.review(users.teammate, 1, {
      event: 'REQUEST_CHANGES',
      body: 'No',
      comments: [{ ...comments[0], outdated: true }],
    });
    const { thread } = (await forge().listComments(1)).at(-1);
    await forge().postComment(1, 'Because', thread);
    await forge().postComment(1, 'Done');
    await forge().postComment(1, 'Also', (await forge().listComments(1)).at(-2).thread);
    expect((await repo.comments(1)).at(-1)).toEqual({
      author: 'author',
      body: 'Also',
      path: 'a.txt',
      line: 1,
      inReplyTo: Number(thread),
    });
    const place = { thread, path: 'a.txt', line: 1 };
    expect(await forge().listComments(1)).toMatchObject([
      { author: '', body: 'First', asksForChanges: false },
      { author: 'teammate', body: 'No', asksForChanges: true },
      { author: 'teammate', body: 'Why?', asksForChanges: true, ...place },
      { author: 'author', body: 'Because', asksForChanges: false, ...place },
      { author: 'author', body: 'Done' },
      { author: 'author', body: 'Also', ...place },
    ]);
  });

  test('a review that is not yet submitted is not listed', async () => {
    await repo.review(users.author, 1, { event: 'PENDING', body: 'Draft', comments });
    expect(await bodies()).toEqual([]);
  });

  test("a request for changes ends with its dismissal or its reviewer's approval, and no one else's", async () => {
    await repo.review(users.teammate, 1, { event: 'REQUEST_CHANGES', body: 'No', comments });
    await repo.review(users.teammate, 1, { event: 'COMMENT', body: 'Still no' });
    await repo.review(users.stranger, 1, { event: 'APPROVED' });
    await repo.dismiss(1, await repo.review(users.owner, 1, { event: 'REQUEST_CHANGES', body: 'Never' }));
    expect(await asking()).toEqual(['No', 'Why?']);
    await repo.review(users.teammate, 1, { event: 'APPROVED' });
    expect(await asking()).toEqual([]);
  });

  test('a reply to a deleted comment is refused, and is no fault of the token', async () => {
    expect(await errorOf(forge().postComment(1, 'Hello', '7'))).toMatchObject({ kind: 'refused' });
  });

  test('a new one is seen just past a full page, and on a later page', async () => {
    await addComments(100);
    expect(await bodies()).toHaveLength(100);
    for (const body of ['Just past', 'Later']) {
      await repo.comment(users.teammate, 1, body);
      expect((await bodies()).at(-1)).toBe(body);
    }
  });

  test('more than can be read are refused, and not cut short', async () => {
    await addComments(MAX_ITEMS + 1);
    expect(await errorOf(bodies())).toMatchObject({ kind: 'refused' });
  });

  test('only those who may push can write, and an error grants nothing', async () => {
    users.maintainer = { login: 'maintainer', permission: 'maintain', token: 'a' };
    users.triager = { login: 'triager', permission: 'triage', token: 'b' };
    const writers = [];
    for (const login of [...Object.keys(users), '', 'ghost', 'dependabot[bot]', 'nobody'])
      if (await forge().canWrite(login)) writers.push(login);
    expect(writers).toEqual(['owner', 'author', 'teammate', 'maintainer']);
    github.failNext({ status: 502 });
    expect(await errorOf(forge().canWrite('owner'))).toMatchObject({ kind: 'unavailable' });
    users.teammate.permission = 'read';
    expect(await forge().canWrite('teammate')).toBe(false);
  });
});

describe('rate limits', () => {
  test('an idle poll costs nothing, with full pages too, and a push elsewhere costs one request', async () => {
    expect(await poll()).toEqual({ made: 6, counted: 6 });
    expect(await poll()).toEqual({ made: 6, counted: 0 });
    await repo.push(users.teammate, 'elsewhere', { 'b.txt': 'b\n' });
    expect(await poll()).toEqual({ made: 6, counted: 1 });
    await addComments(200);
    await poll();
    expect(await poll()).toEqual({ made: 8, counted: 0 });
  });

  test('what one token has read is not used for another', async () => {
    await forge().getPull(1);
    await forge({ token: users.teammate.token }).getPull(1);
    expect(github.requests.at(-1).status).toBe(200);
  });

  test.each([
    ['the hourly limit', () => github.setRateLimit({ remaining: 0, resetInMs: 600_000 }), 600_000],
    ['a secondary limit', () => github.limitNext({ status: 429, retryAfterSeconds: 30 }), 30_000],
    ['a secondary limit that names no time', () => github.limitNext(), 60_000],
  ])('after %s, nothing is sent with that token until the time has passed', async (_, limit, waitMs) => {
    limit();
    const error = await errorOf(forge().getPull(1));
    expect(error.kind).toBe('unavailable');
    expect(Math.abs(error.retryAfterMs - waitMs)).toBeLessThanOrEqual(2000);

    const sent = github.requests.length;
    for (const attempt of [() => forge({ repo: 'other' }).getPull(2), () => forge().postComment(1, 'Hello')])
      expect(await errorOf(attempt())).toMatchObject({
        kind: 'unavailable',
        retryAfterMs: expect.any(Number),
      });
    expect(github.requests).toHaveLength(sent);
    await forge({ token: users.teammate.token }).getPull(1);
    skipTime(error.retryAfterMs);
    await forge().getPull(1);
  });

  test("reading stops before the user's last requests are taken", async () => {
    github.setRateLimit({ remaining: 252, resetInMs: 600_000 });
    const error = await errorOf(poll());
    expect(error).toMatchObject({ kind: 'unavailable', message: expect.stringContaining('nearly used up') });
    expect(github.requests.filter(({ method }) => method === 'GET')).toHaveLength(2);
    await forge().postComment(1, 'Work that is done still gets posted');
    // The reply to the post gave the time anew, in whole seconds.
    skipTime(error.retryAfterMs + 1000);
    await poll();
  });
});

describe('errors', () => {
  test('an outage, or a reply that breaks off, is unavailable and is not tried again', async () => {
    for (const fault of [{ status: 500 }, { status: 503 }, { drop: true }]) {
      github.failNext(fault);
      expect(await errorOf(bodies())).toMatchObject({ name: 'ForgeError', kind: 'unavailable' });
    }
    expect(github.requests).toHaveLength(4);
  });

  test('a revoked token, a malformed one and a hidden repository are faults of the token', async () => {
    await forge().getPull(1);
    const hidden = await errorOf(forge({ repo: 'private' }).checkAccess());
    expect(hidden).toMatchObject({ kind: 'token', message: expect.stringContaining('Check the name') });
    const malformed = await errorOf(forge({ token: 'se\ncret' }).getPull(1));
    expect(malformed).toMatchObject({ kind: 'token', message: expect.not.stringContaining('cret') });
    github.revoke(users.author);
    expect(await errorOf(forge().getPull(1))).toMatchObject({
      kind: 'token',
      message: expect.stringContaining('does not accept the token'),
    });
  });

  test("a refusal gives GitHub's reason", async () => {
    expect(await errorOf(forge().createPull(DRAFT))).toMatchObject({
      kind: 'refused',
      message:
        'GitHub refused the request (422: Validation Failed: A pull request already exists for owner:belay/one).',
    });
    github.failNext({ status: 403, message: 'Unable to create comment because issue is locked.' });
    expect(await errorOf(forge().postComment(1, 'Hello'))).toMatchObject({ kind: 'refused' });
  });

  test('the token is in no message, even if the server repeats it', async () => {
    github.failNext({ status: 401, message: `Bad credentials: ${users.author.token}` });
    const error = await errorOf(forge().getPull(1));
    expect(error.stack + JSON.stringify(error)).not.toContain(users.author.token);
  });

  test('a renamed repository is followed, but no redirect or link to another origin', async () => {
    const location = `${github.apiUrl}/repos/owner/${repo.name}/pulls/1`;
    github.failNext({ status: 301, headers: { location } });
    expect(await forge({ repo: 'old-name' }).getPull(1)).toMatchObject({ head });

    await addComments(1);
    const elsewhere = `${github.storage.url}/page`;
    for (const fault of [
      { status: 301, headers: { location: elsewhere } },
      { headers: { link: `<${elsewhere}>; rel="next"` } },
    ]) {
      github.failNext(fault);
      expect(await errorOf(bodies())).toMatchObject({ kind: 'refused' });
    }
    expect(github.storage.requests).toEqual([]);
  });

  test("requests take the user's proxy, and name it when it is down", async () => {
    const proxy = await startProxy({ 'github.corp.test': Number(new URL(github.url).port) });
    const access = { apiUrl: 'https://github.corp.test/api/v3', env: proxy.env };
    expect(await forge(access).getPull(1)).toMatchObject({ head });
    proxy.close();
    const error = await errorOf(forge(access).getPull(1));
    expect(error).toMatchObject({
      kind: 'unavailable',
      message: expect.stringContaining('through the proxy'),
    });
    expect(error.message).not.toContain(PASSWORD);
  });
});

describe('the double', () => {
  test("gives a checkout whose origin is the forge's URL", () => {
    expect(git(repo.checkout, 'config', 'remote.origin.url')).toBe(repo.url);
  });

  test("catches requests that GitHub's description does not allow", async () => {
    const send = (method, path, body) =>
      fetch(`${github.apiUrl}/repos/owner/${repo.name}${path}`, { method, body: JSON.stringify(body) });
    await send('GET', '/pull-requests');
    await send('GET', '/pulls/first');
    await send('GET', '/pulls?state=merged&branch=main');
    await send('POST', '/pulls', { head: 'a', tilte: 'b' });
    expect(github.violations.splice(0).map((violation) => violation.split(': ')[1])).toEqual([
      'no such route',
      'pull_number must be integer',
      'state must be equal to one of the allowed values',
      'unknown parameter branch',
      "body must have required property 'base'",
      'unknown field tilte',
    ]);
  });

  test('catches replies that it does not allow', async () => {
    const { readRequest, fillReply, checkReply } = await loadDescription();
    const { operation } = readRequest('GET', '/repos/a/b/pulls/1', []);
    const check = (status, body) => checkReply('GET', operation, status, fillReply(operation, status, body));
    expect(check(200, { head: { sha: 7 } })).toEqual(['reply/head/sha must be string']);
    expect(check(201)).toEqual(['undocumented status 201']);
  });
});
