// What it means when git fails with a remote, and what to do about it.
import type { Target } from '../../workflows/protocol/pulls.ts';
import { BelayError, FlagError, UsageError } from '../system/errors.ts';
import type { GitResult } from '../workspace/git.ts';
import { ForgeError } from './forges/forge.ts';

const OUTAGE =
  /Could not resolve|Failed to connect|Couldn't connect|Connection (refused|reset|closed)|timed out|unreachable|(error:|HTTP) (5\d\d|429)|Empty reply|early EOF|Operation too slow|cannot lock ref|\.lock'/i;
const NO_ACCESS =
  /Authentication failed|could not read (Username|Password)|Permission (denied|to)|Host key|not found|error: 40[13]/i;

export function missingBase({ remote, base }: Pick<Target, 'remote' | 'base'>): UsageError {
  const advice = `${remote} has no branch ${base} to merge into.\nPush it, or name another`;
  return new FlagError(`${advice} with --base.`, `${advice}.`);
}

/** An outage is a `ForgeError`, which is waited out. A lack of access is a `UsageError`. */
export function explainFailure(action: string, remote: string, { stdout, stderr }: GitResult): BelayError {
  const said = `${stdout.toString()}${stderr}`.replace(/(?<=:\/\/)[^\s/]*@/g, '').trim();
  const failure = `Git could not ${action} ${remote}.`;
  const advise = (advice: string): string => `${failure}\n${advice} Git said:\n${said}`;
  if (/rejected\]/.test(said))
    return new BelayError(
      advise('The branch may be protected. Let your account push to belay/* on the forge.'),
    );
  // A hook may say anything, such as that a test timed out.
  if (said.split('\n').some((line) => /^(fatal|error|ssh):/.test(line) && OUTAGE.test(line)))
    return new ForgeError('unavailable', `${failure} ${said}`);
  return NO_ACCESS.test(said)
    ? new UsageError(
        advise(
          "Check the remote's URL, and give git a credential helper or an SSH key that works without a prompt.",
        ),
      )
    : new BelayError(advise('A pre-push hook of yours may have refused it.'));
}
