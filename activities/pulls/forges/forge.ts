// What Belay needs of a forge. Each kind is one folder beside this file, and one line in index.ts.
import { BelayError } from '../../system/errors.ts';
import type { Environment } from '../../system/home.ts';

/** The most items that are read of one list. Past it the forge is `refused`, since the rest would go unseen. */
export const MAX_ITEMS = 5000;
/** Of a longer log only the end is kept. */
export const MAX_LOG_BYTES = 8_000_000;
export const REQUEST_TIMEOUT_MS = 60_000;

export interface ForgeKind {
  /** The API of a forge of this kind at `origin`, such as `https://git.example.com`. */
  defaultApiUrl(origin: string): string;
  /** The variables that may hold the token for `host`. The first that is set counts. */
  tokenVariables(host: string): string[];
  /** A command that prints the token, for when no variable is set. */
  tokenCommand?(host: string): [program: string, ...args: string[]];
  /** What a token must be allowed to do, for a message. */
  scopes: string;
  connect(access: Access): Forge;
}

export interface Access {
  apiUrl: string;
  owner: string;
  repo: string;
  /** It goes to the origin of `apiUrl`, and nowhere else. */
  token: string;
  /** Gives the proxy and the certificates. */
  env: Environment;
}

/** One repository. Its methods try once, and throw a `ForgeError`. */
export interface Forge {
  /** Throws unless the token may see the repository's pull requests. */
  checkAccess(): Promise<void>;
  /** The open pull request from this repository's own `branch`, or else the latest closed one. */
  findPull(branch: string): Promise<Pull | undefined>;
  getPull(number: number): Promise<Pull>;
  createPull(draft: NewPull): Promise<Pull>;
  updatePull(number: number, change: { body?: string; base?: string }): Promise<void>;
  /** The latest run of each check. */
  listChecks(commit: string): Promise<Check[]>;
  /** As much as the forge itself has: a job's log, or else what the check says of itself. */
  readLog(check: Check): Promise<string>;
  /** All that has been said and submitted, oldest first: comments, reviews, and comments on lines. */
  listComments(number: number): Promise<Comment[]>;
  /** Whether this account may push to the repository. */
  canWrite(login: string): Promise<boolean>;
  /** With no `thread`, it goes in the conversation. */
  postComment(number: number, body: string, thread?: string): Promise<void>;
}

export interface NewPull {
  branch: string;
  base: string;
  title: string;
  body: string;
  draft: boolean;
}

export interface Pull {
  number: number;
  url: string;
  state: 'open' | 'merged' | 'closed';
  /** The commit at the top. */
  head: string;
  /** The branch that it is to be merged into. */
  base: string;
  /** Where that branch is now, if the forge says. */
  baseCommit?: string;
  body: string;
  /** False where the forge knows of no conflict. Git has the last word. */
  mayConflict: boolean;
}

export interface Check {
  /** Differs for each run. */
  id: string;
  name: string;
  state: 'pending' | 'passed' | 'failed';
  /** What it says of itself. */
  summary: string;
  /** For people. Belay never requests it. */
  url?: string;
}

export interface Comment {
  /** Unique in the pull request. */
  id: string;
  /** Empty for an account that is gone. */
  author: string;
  body: string;
  /** It is, or belongs to, a review that asks for changes, and that has been neither dismissed nor followed by an approval. */
  asksForChanges: boolean;
  /** Set for a comment on a file. Its replies have the same. */
  thread?: string;
  path?: string;
  line?: number;
}

export class ForgeError extends BelayError {
  override name = 'ForgeError';

  constructor(
    /**
     * `unavailable` passes with time: no connection, a 5xx or a rate limit. `token`: it is wrong or expired, or may not do
     * this or see the repository. `refused`: the forge will not do what was asked.
     */
    readonly kind: 'unavailable' | 'token' | 'refused',
    message: string,
    readonly retryAfterMs?: number,
  ) {
    super(message);
  }
}
