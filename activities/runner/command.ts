import { describeError } from '../system/errors.ts';
import { Cleaner } from './clean.ts';
import { afterAwake } from './clock.ts';
import type { CommandEnd, CommandJob, CommandState } from './jobs.ts';
import { noteShell } from './leftovers.ts';
import { OutputWriter } from './output.ts';
import type { SandboxPolicy } from './sandbox/policy.ts';
import type { SandboxedContext } from './sandbox/sandboxes.ts';
import { startShell, type Shell, type ShellSpec } from './shell.ts';
import type { RunnerPaths } from './wire.ts';

const DEFAULT_TIMEOUT_MS = 30 * 60_000;

export interface CommandContext {
  paths: RunnerPaths;
  mark: string;
  outputFolder: string;
  secrets: string[];
  signal: AbortSignal;
  /** Filled as the command runs, for those who watch it. */
  refusedHosts: Set<string>;
  onStarted: () => void;
}

export async function runCommand(job: CommandJob, context: CommandContext): Promise<CommandState> {
  const cleaner = new Cleaner(context.secrets);
  const writer = new OutputWriter(context.outputFolder);
  const reachedHosts = new Set<string>();
  let shell: Shell;
  try {
    const spec = { command: job.command, cwd: job.cwd, env: job.env, stdin: job.stdin, mark: context.mark };
    const onData = (data: Buffer): void => writer.append(cleaner.push(data));
    shell = await openShell(spec, job.sandbox, { ...context, reachedHosts, onData });
  } catch (error) {
    if (context.signal.aborted) return { status: 'stopped', refusedHosts: [] };
    return { status: 'not-started', problem: describeError(error).message, refusedHosts: [] };
  }
  context.onStarted();
  const timeoutMs = job.timeoutMs ?? (job.background ? Infinity : DEFAULT_TIMEOUT_MS);
  const end = await supervise(shell, timeoutMs, context.signal);
  writer.append(cleaner.end());
  return {
    ...end,
    refusedHosts: [...context.refusedHosts],
    reachedHosts: job.sandbox?.network.anyHost ? [...reachedHosts] : undefined,
    outputProblem: writer.problem,
  };
}

/** Starts bash, in the sandbox if one is given. */
export async function openShell(
  spec: ShellSpec,
  sandbox: SandboxPolicy | undefined,
  context: SandboxedContext,
): Promise<Shell> {
  if (sandbox) {
    // Loading the sandbox takes several times as long as starting the runner.
    const { startSandboxed } = await import('./sandbox/sandboxes.ts');
    return startSandboxed(spec, sandbox, context);
  }
  context.signal.throwIfAborted();
  const shell = startShell(spec, context.onData);
  if (shell.pid) void shell.ended.then(noteShell(context.paths, shell.pid));
  return shell;
}

async function supervise(shell: Shell, timeoutMs: number, signal: AbortSignal): Promise<CommandEnd> {
  let cancelTimeout = () => {};
  const cutShort = new Promise<CommandEnd>((resolve) => {
    cancelTimeout = afterAwake(timeoutMs, () => resolve({ status: 'timed-out' }));
    signal.addEventListener('abort', () => resolve({ status: 'stopped' }));
    if (signal.aborted) resolve({ status: 'stopped' });
  });
  const end = await Promise.race([shell.ended, cutShort]);
  cancelTimeout();
  if (end.status === 'timed-out' || end.status === 'stopped') {
    await shell.kill();
    await shell.ended;
  }
  return end;
}
