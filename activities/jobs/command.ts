import { LRUCache } from 'lru-cache';
import { decide, mayRead } from '../permissions/decide.ts';
import { deniedReadGlobs, type Policy } from '../permissions/policy.ts';
import { parseRule } from '../permissions/rule.ts';
import type { CommandJob, CommandResult, CommandState } from '../runner/jobs.ts';
import { sandboxPolicy, type SandboxPolicy } from '../runner/sandbox/policy.ts';
import { loadEnvironment } from '../session/environments.ts';
import type { Work } from '../session/work.ts';
import { splitEnvironment } from '../system/environment.ts';
import type { Environment } from '../system/home.ts';
import { gitReadPaths, workspaceEnvironment } from '../workspace/index.ts';
import { runnerOf } from './runner.ts';

export interface Command extends Pick<CommandJob, 'command' | 'timeoutMs' | 'background' | 'stdin'> {
  /** The job's key. By default, that of the work. */
  key?: string;
  cwd?: string;
  unsandboxed?: boolean;
  /** Only the user's own setup command may reach any host. */
  anyHost?: boolean;
}

/** What all of a session's commands have in common. */
interface Surroundings {
  env: Environment;
  secrets: string[];
  readable: string[];
}

const surroundings = new LRUCache<string, Surroundings>({ max: 200 });

/** Runs a command as a job, in the sandbox unless the session has none, with its output live in the log. */
export async function runCommand(work: Work, policy: Policy, command: Command): Promise<CommandResult> {
  const { key = work.key, cwd = work.spec.workspace.root, unsandboxed, anyHost, ...job } = command;
  // Setup is the one command that is meant to run again in a rebuilt workspace.
  const isOurs = anyHost || !work.claim || (await work.claim(key));
  if (!isOurs) return { status: 'lost', refusedHosts: [], output: '', dropped: 0, next: 0 };
  const { env, secrets, readable } = await surroundingsOf(work);
  const sandbox =
    work.spec.sandbox === 'on' && !unsandboxed ? confine(work, policy, readable, anyHost) : undefined;
  return runnerOf(work.home, work.spec.workspace).run(
    key,
    {
      kind: 'command',
      ...job,
      cwd,
      env: { ...env, ...work.spec.variables },
      sandbox,
      owner: work.session.id,
    },
    {
      signal: work.signal,
      secrets: [...work.secrets(), ...secrets],
      onOutput: (text) => work.log.stream({ type: 'output', call: key, text }),
    },
  );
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

async function surroundingsOf({ home, spec, session, log }: Work): Promise<Surroundings> {
  const cached = surroundings.get(session.spec);
  if (cached) return cached;
  const [{ env, notes }, readable] = await Promise.all([
    loadEnvironment(home, spec).then((variables) => workspaceEnvironment(spec.workspace, variables)),
    gitReadPaths(spec.workspace),
  ]);
  // The sandbox has a /tmp of its own, which would hide a virtualenv that lives in the real one.
  readable.push(...[env.VIRTUAL_ENV, env.CONDA_PREFIX].filter((path) => path !== undefined));
  for (const text of notes) log.note(text);
  const found = { env, readable, secrets: splitEnvironment(env, []).secrets };
  surroundings.set(session.spec, found);
  return found;
}

function confine(work: Work, policy: Policy, readable: string[], anyHost?: boolean): SandboxPolicy {
  const { home, spec, ownPorts } = work;
  return sandboxPolicy({
    home,
    workspace: spec.workspace,
    readable: [...readable, ...policy.readable.filter((folder) => mayRead(folder, policy))],
    readOnly: policy.mode === 'plan',
    settings: { ...spec.settings.sandbox, allowHosts: openHosts(policy) },
    denyReadGlobs: deniedReadGlobs(policy),
    anyHost,
    ownPorts,
    userHome: spec.userHome,
  });
}

/** The hosts that the settings, the `allow` rules and people's answers have opened. */
function openHosts(policy: Policy): string[] {
  const granted = [...policy.rules.allow, ...policy.remembered]
    .map(parseRule)
    .flatMap(({ kind, pattern }) => (kind === 'fetch' && pattern ? [pattern] : []));
  const hosts = new Set([...policy.allowHosts, ...granted]);
  return [...hosts].filter((host) => decide([{ kind: 'host', host }], policy).verdict === 'allow');
}
