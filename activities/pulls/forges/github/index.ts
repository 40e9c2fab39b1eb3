// github.com, GitHub Enterprise Cloud and GitHub Enterprise Server.
import type { Endpoints } from '@octokit/types';
import { ForgeError, type Access, type Comment, type Forge, type ForgeKind, type Pull } from '../forge.ts';
import { listChecks, readLog } from './checks.ts';
import { createClient, listAll, PER_PAGE, StatusError, type Client } from './client.ts';

type Data<Route extends keyof Endpoints> = Endpoints[Route]['response']['data'];
type Review = Data<'GET /repos/{owner}/{repo}/pulls/{pull_number}/reviews'>[number];

/** Stands in for every deleted account. */
const GHOST = 'ghost';

export const github: ForgeKind = {
  defaultApiUrl(origin) {
    const { host } = new URL(origin);
    return isCloud(host) ? `https://api.${host}` : `${origin}/api/v3`;
  },
  tokenVariables: (host) => [
    ...(isCloud(host) ? [] : ['GH_ENTERPRISE_TOKEN', 'GITHUB_ENTERPRISE_TOKEN']),
    'GH_TOKEN',
    'GITHUB_TOKEN',
  ],
  tokenCommand: (host) => ['gh', 'auth', 'token', '--hostname', host],
  scopes:
    'the "repo" scope, or if it is fine-grained, write access to Pull requests and read access to Contents, Checks, Commit statuses and Actions',
  connect,
};

function isCloud(host: string): boolean {
  return host === 'github.com' || host.endsWith('.ghe.com');
}

function connect(access: Access): Forge {
  const client = createClient(access);
  const { owner, repo } = access;

  async function getPull(pull_number: number): Promise<Pull> {
    const query = { owner, repo, pull_number };
    return toPull((await client.request('GET /repos/{owner}/{repo}/pulls/{pull_number}', query)).data);
  }

  async function reply(pull_number: number, body: string, thread: string): Promise<void> {
    const route = 'POST /repos/{owner}/{repo}/pulls/{pull_number}/comments/{comment_id}/replies';
    try {
      await client.request(route, { owner, repo, pull_number, comment_id: Number(thread), body });
    } catch (error) {
      if (!isNotFound(error)) throw error;
      // This throws if it is the repository that cannot be seen.
      await getPull(pull_number);
      throw new ForgeError(
        'refused',
        'GitHub cannot find the comment to reply to. It may have been deleted.',
      );
    }
  }

  return {
    getPull,
    listChecks: (commit) => listChecks(client, access, commit),
    readLog: (check) => readLog(client, access, check),
    listComments: (number) => listComments(client, access, number),

    async checkAccess() {
      await client.request('GET /repos/{owner}/{repo}/pulls', { owner, repo, per_page: 1 });
    },

    async findPull(branch) {
      const query = { owner, repo, head: `${owner}:${branch}`, state: 'all' as const, per_page: PER_PAGE };
      const pulls = await listAll(client.paginate.iterator('GET /repos/{owner}/{repo}/pulls', query));
      // The filter also matches a fork that has the same owner. The newest comes first.
      const own = pulls.filter(({ head, base }) => head.ref === branch && head.repo?.id === base.repo.id);
      const found = own.find(({ state }) => state === 'open') ?? own[0];
      // A list does not say whether a pull request can be merged.
      return found && getPull(found.number);
    },

    async createPull({ branch, base, title, body, draft }) {
      const pull = { owner, repo, head: branch, base, title, body, draft };
      return toPull((await client.request('POST /repos/{owner}/{repo}/pulls', pull)).data);
    },

    async updatePull(pull_number, { body, base }) {
      await client.request('PATCH /repos/{owner}/{repo}/pulls/{pull_number}', {
        owner,
        repo,
        pull_number,
        body,
        base,
      });
    },

    async canWrite(username) {
      if (!username || username === GHOST) return false;
      const route = 'GET /repos/{owner}/{repo}/collaborators/{username}/permission';
      try {
        // Here maintainers have `write`, and a custom role has the one that it is based on.
        const { data } = await client.request(route, { owner, repo, username });
        return data.permission === 'admin' || data.permission === 'write';
      } catch (error) {
        if (isNotFound(error)) return false;
        throw error;
      }
    },

    async postComment(issue_number, body, thread) {
      if (thread) return reply(issue_number, body, thread);
      await client.request('POST /repos/{owner}/{repo}/issues/{issue_number}/comments', {
        owner,
        repo,
        issue_number,
        body,
      });
    },
  };
}

function toPull(pull: Omit<Data<'GET /repos/{owner}/{repo}/pulls/{pull_number}'>, 'labels'>): Pull {
  return {
    number: pull.number,
    url: pull.html_url,
    state: pull.merged ? 'merged' : pull.state,
    head: pull.head.sha,
    base: pull.base.ref,
    body: pull.body ?? '',
    // It is null until GitHub has worked it out, which on a busy base may be at every poll.
    mayConflict: pull.state === 'open' && pull.mergeable !== true,
  };
}

async function listComments(client: Client, { owner, repo }: Access, number: number): Promise<Comment[]> {
  const query = { owner, repo, per_page: PER_PAGE };
  const ofPull = { ...query, pull_number: number };
  const { iterator } = client.paginate;
  const conversation = await listAll(
    iterator('GET /repos/{owner}/{repo}/issues/{issue_number}/comments', { ...query, issue_number: number }),
  );
  // Reviews are read before their comments, so one that is submitted in between is left whole for the next poll.
  const allReviews = await listAll(iterator('GET /repos/{owner}/{repo}/pulls/{pull_number}/reviews', ofPull));
  const onLines = await listAll(iterator('GET /repos/{owner}/{repo}/pulls/{pull_number}/comments', ofPull));

  const reviews = allReviews
    .filter(({ state }) => state !== 'PENDING')
    .sort((a, b) => timeOf(a.submitted_at) - timeOf(b.submitted_at));
  const reviewsById = new Map(reviews.map((review) => [review.id, review]));
  const asking = reviewsAskingForChanges(reviews);

  const timeline: [time: number, comment: Comment][] = [];
  for (const { id, user, body = '', created_at } of conversation)
    timeline.push([
      timeOf(created_at),
      { id: `comment-${id}`, author: loginOf(user), body, asksForChanges: false },
    ]);
  for (const review of reviews) {
    const { id, user, body } = review;
    const asksForChanges = asking.has(review);
    // GitHub makes an empty review for each reply in a thread.
    if (body || asksForChanges)
      timeline.push([
        timeOf(review.submitted_at),
        { id: `review-${id}`, author: loginOf(user), body, asksForChanges },
      ]);
  }
  for (const comment of onLines) {
    const review = reviewsById.get(comment.pull_request_review_id ?? NaN);
    if (comment.pull_request_review_id && !review) continue;
    timeline.push([
      // A comment may be drafted long before its review is submitted.
      Math.max(timeOf(comment.created_at), timeOf(review?.submitted_at)),
      {
        id: `line-${comment.id}`,
        author: loginOf(comment.user),
        body: comment.body,
        asksForChanges: review !== undefined && asking.has(review),
        thread: String(comment.in_reply_to_id ?? comment.id),
        path: comment.path,
        // An outdated comment has no `line`.
        line:
          comment.subject_type === 'file' ? undefined : (comment.line ?? comment.original_line ?? undefined),
      },
    ]);
  }
  return timeline.sort(([a], [b]) => a - b).map(([, comment]) => comment);
}

/** Only the reviewer's own approval ends a request for changes, or the dismissal of their latest verdict. */
function reviewsAskingForChanges(reviews: Review[]): Set<Review> {
  const open = new Map<string, Review[]>();
  for (const review of reviews) {
    const login = loginOf(review.user);
    if (review.state === 'CHANGES_REQUESTED') open.set(login, [...(open.get(login) ?? []), review]);
    else if (review.state === 'APPROVED' || review.state === 'DISMISSED') open.delete(login);
  }
  return new Set([...open.values()].flat());
}

function loginOf(user: { login: string } | null): string {
  return !user || user.login === GHOST ? '' : user.login;
}

function timeOf(date: string | undefined): number {
  return Date.parse(date ?? '') || 0;
}

function isNotFound(error: unknown): boolean {
  return error instanceof StatusError && error.status === 404;
}
