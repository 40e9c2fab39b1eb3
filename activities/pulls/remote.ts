// Fetches and pushes with the user's own git: their configuration, credentials and hooks.
import type { Target } from '../../workflows/protocol/pulls.ts';
import type { Work } from '../session/work.ts';
import { BelayError } from '../system/errors.ts';
import { overNetwork } from '../workspace/git-process.ts';
import { tryGit, type GitResult } from '../workspace/git.ts';
import { branchName, sessionRef } from '../workspace/names.ts';
import { readRef } from '../workspace/refs.ts';
import type { Site } from './access.ts';
import { ForgeError } from './forges/forge.ts';

const OUTAGE =
  /Could not resolve|Failed to connect|Couldn't connect|Connection (refused|reset|closed)|timed out|unreachable|(error:|HTTP) (5\d\d|429)|Empty reply|early EOF|Operation too slow|cannot lock ref|\.lock'/i;
const NO_ACCESS =
  /Authentication failed|could not read (Username|Password)|Permission (denied|to)|Host key|not found|error: 40[13]/i;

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
    throw new BelayError(
      `${this.target.remote} has no branch ${this.target.base} to merge into.\nPush it, or give \`belay pr\` another with --base.`,
    );
  }

  /** Never forces. It returns what git said if that failed. */
  async push(commit: string): Promise<Error | undefined> {
    const branch = branchName(this.work.spec.workspace.id);
    const result = await this.run('push', ['--no-follow-tags'], `${commit}:refs/heads/${branch}`);
    return result.ok ? undefined : this.explain(`push ${branch} to`, result);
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
    throw this.explain(`fetch ${branch} from`, result);
  }

  private run(command: string, flags: string[], refspec: string): Promise<GitResult> {
    const { forges, spec } = this.work;
    const { host, kind } = this.site;
    // A credential helper, such as that of gh, may read the token.
    const env = forges.keys.pick(['SSH_AUTH_SOCK', 'GIT_ASKPASS', ...kind.tokenVariables(host)]);
    const context = overNetwork({ cwd: spec.workspace.repo.root, env });
    return tryGit(context, [command, '--quiet', ...flags, '--', this.target.remote, refspec]);
  }

  private explain(action: string, { stdout, stderr }: GitResult): Error {
    const said = `${stdout.toString()}${stderr}`.replace(/(?<=:\/\/)[^\s/]*@/g, '').trim();
    const failure = `Git could not ${action} ${this.target.remote}.`;
    const isRejected = /rejected\]/.test(said);
    const advice = isRejected
      ? 'The branch may be protected. Let your account push to belay/* on the forge.'
      : NO_ACCESS.test(said)
        ? 'Give git a credential helper or an SSH key that works without a prompt.'
        : 'A pre-push hook of yours may have refused it.';
    // A hook may say anything, such as that a test timed out.
    const isOutage =
      !isRejected && said.split('\n').some((line) => /^(fatal|error|ssh):/.test(line) && OUTAGE.test(line));
    return isOutage
      ? new ForgeError('unavailable', `${failure} ${said}`)
      : new BelayError(`${failure}\n${advice} Git said:\n${said}`);
  }
}
