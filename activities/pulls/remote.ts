// Fetches and pushes with the user's own git: their configuration, credentials and hooks.
import type { Target } from '../../workflows/protocol/pulls.ts';
import type { Work } from '../session/work.ts';
import type { Environment } from '../system/home.ts';
import { overNetwork } from '../workspace/git-process.ts';
import { tryGit, type GitResult } from '../workspace/git.ts';
import { branchName, sessionRef } from '../workspace/names.ts';
import { readRef } from '../workspace/refs.ts';
import type { Repo } from '../workspace/repo.ts';
import type { Site } from './access.ts';
import { explainFailure, missingBase } from './remote-errors.ts';

/** How long a command waits to hear of the base branch. After that, the push finds out. */
const PROBE_MS = 15_000;
/** The exit status of `git ls-remote --exit-code`. */
const NO_SUCH_REF = 2;

export class Remote {
  constructor(
    private readonly work: Work,
    private readonly target: Target,
    private readonly site: Site,
  ) {}

  /** Where the session's branch is on the remote, if it is there. */
  fetchHead(): Promise<string | undefined> {
    return this.fetch(branchName(this.work.spec.workspace.id), 'head');
  }

  /** Others may have merged the base into the branch, and those commits must not pass for part of the change. */
  async noteBase(): Promise<void> {
    await this.fetch(this.target.base, 'base');
  }

  async fetchBase(): Promise<string> {
    const commit = await this.fetch(this.target.base, 'base');
    if (commit) return commit;
    throw missingBase(this.target);
  }

  /** Never forces. It returns what git said if that failed. */
  async push(commit: string): Promise<Error | undefined> {
    const branch = branchName(this.work.spec.workspace.id);
    const result = await this.run('push', ['--no-follow-tags'], `${commit}:refs/heads/${branch}`);
    return result.ok ? undefined : explainFailure(`push ${branch} to`, this.target.remote, result);
  }

  private async fetch(branch: string, name: string): Promise<string | undefined> {
    const { repo, id } = this.work.spec.workspace;
    const ref = sessionRef(id, `remote/${name}`);
    // The user's own refs and FETCH_HEAD stay as they are.
    const flags = [
      '--no-tags',
      '--refmap=',
      '--no-write-fetch-head',
      '--no-prune',
      '--no-recurse-submodules',
      '--no-auto-maintenance',
    ];
    const result = await this.run('fetch', flags, `+refs/heads/${branch}:${ref}`);
    if (result.ok) return readRef(repo, ref);
    if (result.stderr.includes("couldn't find remote ref")) return undefined;
    throw explainFailure(`fetch ${branch} from`, this.target.remote, result);
  }

  private run(command: string, flags: string[], refspec: string): Promise<GitResult> {
    const { forges, spec } = this.work;
    const { host, kind } = this.site;
    // A credential helper, such as that of gh, may read the token.
    const env = forges.keys.pick(['SSH_AUTH_SOCK', 'GIT_ASKPASS', ...kind.tokenVariables(host)]);
    const context = overNetwork({ cwd: spec.workspace.repo.root, env });
    return tryGit(context, [command, '--quiet', ...flags, '--', this.target.remote, refspec]);
  }
}

/** Asks the remote for the base branch, and fetches nothing. `unseen` says why git could not tell. */
export async function probeBase(
  { root }: Repo,
  { remote, base }: Pick<Target, 'remote' | 'base'>,
  env: Environment,
): Promise<{ kind: 'found' | 'missing' } | { kind: 'unseen'; error: unknown }> {
  const args = ['ls-remote', '--exit-code', '--', remote, `refs/heads/${base}`];
  try {
    const result = await tryGit({ cwd: root, env, limitMs: PROBE_MS }, args);
    if (result.ok) return { kind: 'found' };
    if (result.status === NO_SUCH_REF) return { kind: 'missing' };
    return { kind: 'unseen', error: explainFailure('read', remote, result) };
  } catch (error) {
    return { kind: 'unseen', error };
  }
}
