import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import { buffer, text } from 'node:stream/consumers';
import { BelayError, hasCode, UsageError } from '../system/errors.ts';
import type { Environment } from '../system/home.ts';

/** Where and how git runs. */
export interface GitContext {
  cwd: string;
  env?: Environment;
  config?: Record<string, string>;
}

export interface GitResult {
  ok: boolean;
  status: number | null;
  stdout: Buffer;
  stderr: string;
}

export interface Identity {
  name: string;
  email: string;
}

export const BELAY: Identity = { name: 'Belay', email: 'belay@localhost' };

/**
 * Git's variables that say where the user's settings are, or who they are. The rest are dropped: inside a
 * hook, for one, they point at another repository or index.
 */
const USER_VARIABLE =
  /^GIT_(CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)|EXEC_PATH|SSH.*|(AUTHOR|COMMITTER)_(NAME|EMAIL))$/;

/** Hooks and monitors are often relative paths, which would resolve to files that the agent can write. */
const PLUMBING = {
  'core.hooksPath': '/dev/null',
  'core.fsmonitor': 'false',
  'core.fsync': 'added,reference',
  'core.fsyncMethod': 'batch',
  'core.filesRefLockTimeout': '1000',
  'core.ignoreStat': 'false',
  'core.quotePath': 'false',
  'core.safecrlf': 'false',
  'core.sparseCheckout': 'false',
  'core.splitIndex': 'false',
  'core.untrackedCache': 'false',
  'i18n.commitEncoding': 'UTF-8',
  'i18n.logOutputEncoding': 'UTF-8',
  'submodule.recurse': 'false',
};

/** Works on a repository's objects and refs, away from any files and the attributes among them. */
export function database({ gitDir }: { gitDir: string }): GitContext {
  return { cwd: gitDir, env: { GIT_DIR: gitDir, GIT_WORK_TREE: gitDir }, config: PLUMBING };
}

export function withEnv(context: GitContext, env: Environment): GitContext {
  return { ...context, env: { ...context.env, ...env } };
}

export function startGit(context: GitContext, args: string[]): ChildProcessWithoutNullStreams {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !name.startsWith('GIT_') || USER_VARIABLE.test(name),
  );
  const settings = Object.entries(context.config ?? {});
  const env: Environment = {
    ...Object.fromEntries(inherited),
    GIT_TERMINAL_PROMPT: '0',
    GIT_CONFIG_COUNT: String(settings.length),
    LANGUAGE: 'en',
    ...context.env,
  };
  for (const [index, [key, value]] of settings.entries()) {
    env[`GIT_CONFIG_KEY_${index}`] = key;
    env[`GIT_CONFIG_VALUE_${index}`] = value;
  }
  const child = spawn('git', args, { cwd: context.cwd, env });
  // Git may exit before it has read its input. Its exit status says why.
  child.stdin.on('error', () => {});
  return child;
}

export async function exitStatus(child: ChildProcessWithoutNullStreams, cwd: string): Promise<number | null> {
  try {
    const [status] = (await once(child, 'close')) as [number | null];
    return status;
  } catch (error) {
    if (!hasCode(error, 'ENOENT')) throw error;
    throw new UsageError(`Cannot run git in ${cwd}. Check that the folder exists and that git is on PATH.`);
  }
}

/** Runs git, whatever its exit status. */
export async function tryGit(
  context: GitContext,
  args: string[],
  input?: string | Buffer,
): Promise<GitResult> {
  const child = startGit(context, args);
  child.stdin.end(input);
  const [status, stdout, stderr] = await Promise.all([
    exitStatus(child, context.cwd),
    buffer(child.stdout),
    text(child.stderr),
  ]);
  return { ok: status === 0, status, stdout, stderr: stderr.trim() };
}

export function gitFailure(context: GitContext, args: string[], stderr: string): BelayError {
  return new BelayError(`git ${args[0]} failed in ${context.cwd}: ${stderr.trim()}`);
}

async function output(context: GitContext, args: string[], input?: string | Buffer): Promise<Buffer> {
  const { ok, stdout, stderr } = await tryGit(context, args, input);
  if (!ok) throw gitFailure(context, args, stderr);
  return stdout;
}

/** Git's output without its last newline. Throws if git fails. */
export async function git(context: GitContext, args: string[], input?: string | Buffer): Promise<string> {
  return (await output(context, args, input)).toString().replace(/\n$/, '');
}

/**
 * The fields of `-z` output, one character for each byte, because a file's name need not be UTF-8 and has
 * to reach git again unchanged. Such a "raw" path goes back through `rawInput`, and to people through `shown`.
 */
export async function rawFields(context: GitContext, args: string[]): Promise<string[]> {
  return splitRaw(await output(context, args));
}

export function splitRaw(bytes: Buffer): string[] {
  return bytes.toString('latin1').split('\0').slice(0, -1);
}

export function rawInput(fields: string[]): Buffer {
  return Buffer.from(fields.map((field) => `${field}\0`).join(''), 'latin1');
}

export function shown(raw: string): string {
  return Buffer.from(raw, 'latin1').toString();
}

/** A raw path under `root`, as the file system takes it. */
export function onDisk(root: string, raw: string): Buffer {
  return Buffer.concat([Buffer.from(`${root}/`), Buffer.from(raw, 'latin1')]);
}

/** The object that `name` stands for, if any. */
export async function lookUp(context: GitContext, name: string): Promise<string | undefined> {
  const args = ['rev-parse', '--quiet', '--verify', '--end-of-options', name];
  const { ok, status, stdout, stderr } = await tryGit(context, args);
  if (!ok && status !== 1) throw gitFailure(context, args, stderr);
  return ok ? stdout.toString().trim() : undefined;
}
