import { join, relative } from 'node:path';
import { isInside } from '../permissions/paths.ts';
import type { Policy } from '../permissions/policy.ts';
import type { CommandJob, CommandResult, CommandState } from '../runner/jobs.ts';
import { LiveCommand } from '../session/live-command.ts';
import type { Work } from '../session/work.ts';
import type { Environment } from '../system/home.ts';
import { dropPrunedRefs } from '../workspace/pruned-refs.ts';
import { commandEnvironment } from './command-environment.ts';
import { confine, refusedPorts } from './confine.ts';
import { runnerOf } from './runner.ts';
import { copyOutputsFor } from './saved-outputs.ts';

export interface Command extends Pick<
  CommandJob,
  'command' | 'timeoutMs' | 'background' | 'stdin' | 'lasting'
> {
  /** The job's key. By default, that of the work. */
  key?: string;
  /** What people see it as while it runs. By default, the agent's `bash: …`. */
  title?: string;
  cwd?: string;
  unsandboxed?: boolean;
  /** For a setup: it may reach any host, and it has the user's credentials for their registries. */
  anyHost?: boolean;
  credentials?: boolean;
  /** It is meant to run again in a rebuilt workspace. */
  repeatable?: boolean;
  /** Changes the environment that it would get. */
  extend?: (env: Environment) => Environment;
}

/** Runs a command as a job, in the sandbox unless the session has none, with its output live in the log. */
export async function runCommand(work: Work, policy: Policy, command: Command): Promise<CommandResult> {
  const { workspace } = work.spec;
  const {
    key = work.key,
    title,
    cwd = workspace.root,
    unsandboxed,
    anyHost,
    credentials,
    repeatable,
    extend = (env) => env,
    ...job
  } = command;
  const isOurs = repeatable || !work.claim || (await work.claim(key));
  if (!isOurs) return { status: 'lost', refusedHosts: [], output: '', dropped: 0, next: 0 };
  await dropPrunedRefs(workspace);
  await copyOutputsFor(job.command, work.store, workspace);
  const isConfined = work.spec.sandbox === 'on' && !unsandboxed;
  const { env, secrets } = await commandEnvironment(work, isConfined, credentials);
  const sandbox = isConfined ? await confine(work, policy, env, { anyHost, credentials }) : undefined;
  const at = sandbox?.files.mount?.at;
  const seen = at && isInside(workspace.root, cwd) ? join(at, relative(workspace.root, cwd)) : cwd;
  const live = new LiveCommand(work, key, title ?? `bash: ${job.command}`, secrets);
  const running = runnerOf(work.home, workspace).run(
    key,
    {
      kind: 'command',
      ...job,
      cwd: seen,
      env: extend({ ...env, ...work.spec.variables }),
      sandbox,
      owner: work.session.id,
    },
    {
      signal: work.signal,
      secrets: [...work.secrets(), ...secrets],
      onOutput: (text) => {
        work.log.stream({ type: 'output', call: key, text });
        live.add(text);
      },
    },
  );
  const result = await running.finally(() => live.end());
  if (!sandbox || succeeded(result)) return result;
  const closed = await refusedPorts(job.command, result.output, sandbox.network);
  return { ...result, refusedHosts: [...new Set([...result.refusedHosts, ...closed])] };
}

/** Completes the sentence "The command …". */
export function howItEnded(state: CommandState): string {
  switch (state.status) {
    case 'exited':
      return `exited with status ${state.code}`;
    case 'running':
      return 'is still running';
    case 'timed-out':
      return 'ran out of time and was killed';
    case 'stopped':
      return 'was stopped';
    case 'lost':
      return 'was lost: the process that ran it died, so it may have done any part of its work';
    case 'not-started':
      return `could not be started (${state.problem})`;
  }
}

export function succeeded(state: CommandState): boolean {
  return state.status === 'exited' && state.code === 0;
}

/** For the model and the user: what the sandbox refused, and which setting opens it. */
export function describeRefusals({ refusedHosts }: CommandResult): string[] {
  return refusedHosts.map((host) => {
    const setting = /^(localhost|127\.0\.0\.1):/.test(host) ? 'sandbox.allowPorts' : 'sandbox.allowHosts';
    return `The sandbox refused a connection to ${host}. The user can open it with ${setting}.`;
  });
}
