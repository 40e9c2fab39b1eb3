// One repository of the double: what GitHub stores of it, and what people do to it. Git holds the commits.
import { execFileSync } from 'node:child_process';
import { git, makeFolder, writeFiles } from '../repo.ts';
import { showPull } from './routes.ts';

const REVIEW_STATES = {
  REQUEST_CHANGES: 'CHANGES_REQUESTED',
  APPROVED: 'APPROVED',
  COMMENT: 'COMMENTED',
  PENDING: 'PENDING',
};

let lastId = 3_000_000_000;
let seconds = Date.UTC(2025, 0) / 1000;

const nextId = () => ++lastId;

/** GitHub's times have whole seconds, so each event gets a second of its own. */
const nextTime = () => new Date(++seconds * 1000).toISOString().replace('.000', '');

export function createRepo(origin, owner, name, bare) {
  const fullName = `${owner}/${name}`;
  const url = `${origin}/${fullName}.git`;

  const merges = new Map();
  const state = {
    id: nextId(),
    owner,
    name,
    fullName,
    htmlUrl: `${origin}/${fullName}`,
    pulls: [],
    runs: [],
    statuses: [],

    /** The commit of each branch. It also moves the open pull requests, since a push does not tell the double. */
    readBranches() {
      const lines = git(bare, 'for-each-ref', '--format=%(refname:lstrip=2) %(objectname)', 'refs/heads');
      const branches = new Map(lines.split('\n').map((line) => line.split(' ')));
      if (lines !== state.refs) Object.assign(state, { refs: lines, pushedAt: nextTime() });
      for (const pull of state.pulls.filter((pull) => pull.state === 'open')) {
        if (!branches.has(pull.branch) || !branches.has(pull.base)) pull.state = 'closed';
        else Object.assign(pull, { head: branches.get(pull.branch), baseHead: branches.get(pull.base) });
      }
      return branches;
    },

    isAhead: (head, base) => git(bare, 'rev-list', '--count', `${base}..${head}`) !== '0',

    isMergeable({ head, baseHead }) {
      const key = `${head} ${baseHead}`;
      if (!merges.has(key)) merges.set(key, mergesCleanly(bare, baseHead, head));
      return merges.get(key);
    },

    addPull(user, fields) {
      const pull = {
        ...fields,
        id: nextId(),
        number: state.pulls.length + 1,
        author: user.login,
        state: 'open',
      };
      state.pulls.push(Object.assign(pull, { comments: [], reviews: [], lineComments: [] }));
      state.readBranches();
      return pull;
    },

    addComment(user, pull, body) {
      const comment = { id: nextId(), author: user.login, body, at: nextTime() };
      pull.comments.push(comment);
      return comment;
    },

    addReview(user, pull, { event, body = '', comments = [] }) {
      const review = { id: nextId(), author: user.login, body, state: REVIEW_STATES[event], at: nextTime() };
      pull.reviews.push(review);
      for (const comment of comments)
        pull.lineComments.push({ ...comment, id: nextId(), author: user.login, review, at: review.at });
      return review;
    },

    addReply(user, pull, { id, path, line, outdated }, body) {
      state.addReview(user, pull, {
        event: 'COMMENT',
        comments: [{ path, line, outdated, body, inReplyTo: id }],
      });
      return pull.lineComments.at(-1);
    },
  };

  const pullOf = (number) => state.pulls[number - 1];
  let clone, checkout;

  /** Commits as `user` on top of `branch`, or of main if it is new, and pushes. */
  function pushAs(user, branch, change) {
    if (!clone) git((clone = makeFolder()), 'clone', '--quiet', bare, '.');
    git(clone, 'fetch', '--quiet');
    const start = state.readBranches().has(branch) ? branch : 'main';
    git(clone, 'checkout', '--quiet', '--force', '--detach', `origin/${start}`);
    const message = change(clone);
    git(clone, 'add', '--all');
    git(
      clone,
      'commit',
      '--quiet',
      '--allow-empty',
      `--author=${user} <${user}@example.com>`,
      '--message',
      message,
    );
    git(clone, 'push', '--quiet', 'origin', `HEAD:refs/heads/${branch}`);
    return state.readBranches().get(branch);
  }

  const controls = {
    url,
    owner,
    name,
    bare,

    /** A user's clone. Its origin is `url`, which its own config leads to the bare repository. */
    get checkout() {
      if (checkout) return checkout;
      checkout = makeFolder();
      git(checkout, 'clone', '--quiet', '--config', `url.${bare}.insteadOf=${url}`, url, '.');
      return checkout;
    },

    /** As the API gives them, oldest first. */
    async pulls() {
      state.readBranches();
      return state.pulls.map((pull) => showPull(state, pull));
    },
    /** In the conversation and on lines. What a review itself says is left out. */
    async comments(number) {
      const { comments, lineComments } = pullOf(number);
      return [...comments, ...lineComments]
        .sort((a, b) => a.id - b.id)
        .map(({ author, body, path, line, inReplyTo }) => ({
          author,
          body,
          ...(path && { path, line }),
          ...(inReplyTo && { inReplyTo }),
        }));
    },
    comment: async (user, number, body) => state.addComment(user, pullOf(number), body).id,
    /** The event may also be PENDING, and a comment may be `outdated`. Gives the review's id. */
    review: async (user, number, review) => state.addReview(user, pullOf(number), review).id,
    async dismiss(number, reviewId) {
      pullOf(number).reviews.find(({ id }) => id === reviewId).state = 'DISMISSED';
    },

    /**
     * A commit status, or with `log` a job of Actions, or with `output` or `annotations` another app's check run. A run
     * may have any conclusion as its state, and a null log has expired. `suite` tells the runs of one `workflow` apart.
     */
    async setCheck(sha, { workflow = 1, suite = workflow, ...rest }) {
      const check = { ...rest, id: nextId(), sha, workflow, suite };
      const kind = check.log !== undefined || check.output || check.annotations ? 'runs' : 'statuses';
      const isSame = (old) => old.sha === sha && old.name === check.name && old.suite === suite;
      for (const old of state[kind].filter(isSame)) old.isReplaced = true;
      state[kind].push(check);
    },

    /** Gives the commit's id. */
    push: (user, branch, files, message = 'Change files') =>
      pushAs(user.login, branch, (dir) => (writeFiles(dir, files), message)),
    head: (branch) => state.readBranches().get(branch),
    /** The exact text, or undefined if there is no such file. */
    file(branch, path) {
      if (!git(bare, 'ls-tree', branch, '--', path)) return undefined;
      return execFileSync('git', ['cat-file', 'blob', `${branch}:${path}`], { cwd: bare, encoding: 'utf8' });
    },

    async merge(number, style = 'merge', { deleteBranch = false } = {}) {
      const pull = pullOf(number);
      state.readBranches();
      if (pull.state !== 'open' || !state.isMergeable(pull))
        throw new Error(`Pull request ${number} cannot be merged.`);
      pushAs(owner, pull.base, (dir) => {
        git(dir, 'merge', '--quiet', '--no-commit', style === 'squash' ? '--squash' : '--no-ff', pull.head);
        return `${pull.title} (#${number})`;
      });
      pull.state = 'merged';
      if (deleteBranch) git(bare, 'branch', '--delete', '--force', pull.branch);
    },
    async close(number) {
      state.readBranches();
      pullOf(number).state = 'closed';
    },
  };
  return { state, controls };
}

function mergesCleanly(bare, base, head) {
  try {
    git(bare, 'merge-tree', '--write-tree', base, head);
    return true;
  } catch (error) {
    if (error.status === 1) return false;
    throw error;
  }
}
