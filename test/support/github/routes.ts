// What the double answers, by the description's operation ids. Only fields that mean something are given: the schema fills in the rest.
const MAX_BODY_LENGTH = 65_536;
const JOB_TIME = '2025-01-01T00:00:00.1234567Z';

export const failure = (status, message, errors) => ({
  status,
  body: { message, errors, documentation_url: 'https://docs.github.com/rest' },
});

const ok = (body) => ({ status: 200, body });
const created = (body) => ({ status: 201, body });
const notFound = () => failure(404, 'Not Found');
const invalid = (error) => failure(422, 'Validation Failed', [{ code: 'custom', ...error }]);
const tooLong = ({ body }) =>
  body?.length > MAX_BODY_LENGTH &&
  invalid({ message: `body is too long (maximum is ${MAX_BODY_LENGTH} characters)` });

/** For a route under one pull request. */
const onPull = (handle) => (request) => {
  const pull = request.repo.pulls[(request.pull_number ?? request.issue_number) - 1];
  return pull ? handle({ ...request, pull }) : notFound();
};

const onRun = (handle) => (request) => {
  const run = request.repo.runs.find(({ id }) => id === (request.check_run_id ?? request.job_id));
  return run ? handle({ ...request, run }) : notFound();
};

export const ROUTES = {
  'pulls/list'(request) {
    const { repo, head, state } = request;
    repo.readBranches();
    const pulls = repo.pulls
      // GitHub ignores a `head` that names no owner.
      .filter((pull) => !head?.includes(':') || head === `${repo.owner}:${pull.branch}`)
      .filter((pull) => state === 'all' || (state === 'open') === (pull.state === 'open'));
    return paged(
      request,
      pulls.reverse().map((pull) => showListedPull(repo, pull)),
    );
  },

  'pulls/get': onPull(({ repo, pull }) => {
    repo.readBranches();
    return ok(showPull(repo, pull));
  }),

  'pulls/create'({ repo, user, body }) {
    const { base, title, draft = false } = body;
    const branch = body.head.replace(`${repo.owner}:`, '');
    const branches = repo.readBranches();
    if (user.permission === 'read') return failure(403, 'Resource not accessible by personal access token');
    if (!branches.has(branch)) return invalid({ field: 'head', code: 'invalid' });
    if (!branches.has(base)) return invalid({ field: 'base', code: 'invalid' });
    if (repo.pulls.some((pull) => pull.state === 'open' && pull.branch === branch && pull.base === base))
      return invalid({ message: `A pull request already exists for ${repo.owner}:${branch}.` });
    if (!repo.isAhead(branches.get(branch), branches.get(base)))
      return invalid({ message: `No commits between ${base} and ${branch}` });
    if (tooLong(body)) return tooLong(body);
    return created(showPull(repo, repo.addPull(user, { title, body: body.body, draft, branch, base })));
  },

  'pulls/update': onPull(({ repo, pull, body }) => {
    if (body.base && !repo.readBranches().has(body.base)) return invalid({ field: 'base', code: 'invalid' });
    if (tooLong(body)) return tooLong(body);
    Object.assign(pull, body);
    repo.readBranches();
    return ok(showPull(repo, pull));
  }),

  'issues/list-comments': onPull((request) => paged(request, request.pull.comments.map(showComment))),

  'issues/create-comment': onPull(
    ({ repo, user, pull, body }) =>
      tooLong(body) || created(showComment(repo.addComment(user, pull, body.body))),
  ),

  'pulls/list-reviews': onPull((request) => {
    const reviews = request.pull.reviews.filter((review) => isVisible(review, request.user));
    return paged(request, reviews.map(showReview));
  }),

  'pulls/list-review-comments': onPull((request) => {
    const comments = request.pull.lineComments.filter(({ review }) => isVisible(review, request.user));
    return paged(request, comments.map(showLineComment));
  }),

  'pulls/create-reply-for-review-comment': onPull(({ repo, user, pull, comment_id, body }) => {
    // Replies to replies are not supported.
    const first = pull.lineComments.find(({ id, inReplyTo }) => id === comment_id && !inReplyTo);
    return first ? created(showLineComment(repo.addReply(user, pull, first, body.body))) : notFound();
  }),

  'repos/get-collaborator-permission-level'({ users, username }) {
    const role = username.endsWith('[bot]') ? 'none' : users[username]?.permission;
    if (!role) return failure(404, `${username} is not a user`);
    const permission = { maintain: 'write', triage: 'read' }[role] ?? role;
    return ok({ permission, role_name: role, user: { login: username } });
  },

  'repos/get-combined-status-for-ref'(request) {
    const { repo, ref } = request;
    const all = repo.statuses
      .filter(({ sha, isReplaced }) => sha === ref && !isReplaced)
      .map(({ id, name, state, description, url }) => ({
        id,
        context: name,
        state,
        description,
        target_url: url,
      }));
    const has = (...states) => all.some(({ state }) => states.includes(state));
    const state = has('failure', 'error')
      ? 'failure'
      : has('pending') || all.length === 0
        ? 'pending'
        : 'success';
    return paged(request, all, (statuses) => ({ state, statuses, sha: ref, total_count: all.length }));
  },

  'checks/list-for-ref'(request) {
    const { repo, ref, filter } = request;
    const runs = repo.runs.filter(({ sha, isReplaced }) => sha === ref && (filter === 'all' || !isReplaced));
    return paged(request, runs.reverse().map(showRun), (check_runs) => ({
      total_count: runs.length,
      check_runs,
    }));
  },

  'checks/get': onRun(({ run }) => ok(showRun(run))),

  'checks/list-annotations': onRun((request) => paged(request, request.run.annotations ?? [])),

  'actions/list-workflow-runs-for-repo'(request) {
    const jobs = request.repo.runs.filter(({ sha, log }) => sha === request.head_sha && log !== undefined);
    const runs = [...new Map(jobs.map((job) => [job.suite, job])).values()].map(({ suite, workflow }) => ({
      id: suite,
      check_suite_id: suite,
      workflow_id: workflow,
      event: 'pull_request',
    }));
    return paged(request, runs, (workflow_runs) => ({ total_count: runs.length, workflow_runs }));
  },

  'actions/download-job-logs-for-workflow-run': onRun(({ run, storage }) => {
    if (run.log === undefined) return notFound();
    if (run.log === null) return failure(410, 'Gone');
    const path = `/logs/${run.id}?signature=valid`;
    storage.files.set(path, `\uFEFF${run.log.replace(/^(?=[^])/gm, `${JOB_TIME} `)}`);
    return { status: 302, headers: { location: storage.url + path } };
  }),
};

function paged({ target, page, per_page }, items, wrap = (slice) => slice) {
  const size = Math.min(per_page, 100);
  const last = Math.ceil(items.length / size);
  const pages = {
    ...(page > 1 && { prev: page - 1, first: 1 }),
    ...(page < last && { next: page + 1, last }),
  };
  const links = Object.entries(pages).map(([relation, number]) => {
    const url = new URL(target);
    url.searchParams.set('page', number);
    return `<${url}>; rel="${relation}"`;
  });
  const headers = links.length > 0 ? { link: links.join(', ') } : {};
  return { ...ok(wrap(items.slice((page - 1) * size, page * size))), headers };
}

const isVisible = (review, user) => review.state !== 'PENDING' || review.author === user.login;

function showListedPull({ id, name, fullName, htmlUrl, pushedAt }, pull) {
  // As on GitHub, a push to any branch changes the body, and so the ETag, of every pull request.
  const repo = { id, name, full_name: fullName, pushed_at: pushedAt };
  return {
    id: pull.id,
    number: pull.number,
    html_url: `${htmlUrl}/pull/${pull.number}`,
    state: pull.state === 'open' ? 'open' : 'closed',
    title: pull.title,
    body: pull.body || null,
    draft: pull.draft,
    user: { login: pull.author },
    head: { ref: pull.branch, sha: pull.head, repo },
    base: { ref: pull.base, sha: pull.baseHead, repo },
  };
}

export function showPull(repo, pull) {
  const mergeable = pull.state === 'open' ? repo.isMergeable(pull) : null;
  return { ...showListedPull(repo, pull), merged: pull.state === 'merged', mergeable };
}

const showComment = ({ id, author, body, at }) => ({
  id,
  user: { login: author },
  body,
  created_at: at,
  updated_at: at,
});

function showReview({ id, author, body, state, at }) {
  return { id, user: { login: author }, body, state, submitted_at: state === 'PENDING' ? undefined : at };
}

function showLineComment(comment) {
  const { review, path, line, outdated, inReplyTo } = comment;
  return {
    ...showComment(comment),
    pull_request_review_id: review.id,
    in_reply_to_id: inReplyTo,
    path,
    line: outdated ? undefined : line,
    original_line: line,
  };
}

function showRun({ id, sha, name, state, description, log, output, annotations = [], suite }) {
  return {
    id,
    name,
    head_sha: sha,
    status: state === 'pending' ? 'in_progress' : 'completed',
    conclusion: state === 'pending' ? null : state,
    check_suite: { id: suite },
    app: { slug: log === undefined ? 'other-ci' : 'github-actions' },
    output: { title: description, ...output, annotations_count: annotations.length },
  };
}
