import { join } from 'node:path';
import { BelayError } from '../system/errors.ts';
import type { Environment } from '../system/home.ts';
import { runGit, type GitContext, type GitExit, type GitInput } from './git-process.ts';

export type { GitContext };

export interface GitResult extends GitExit {
  ok: boolean;
  stdout: Buffer;
}

export interface Identity {
  name: string;
  email: string;
}

export const BELAY: Identity = { name: 'Belay', email: 'belay@localhost' };

const LOST_OBJECT = /bad (tree )?object|not a tree object|unable to read (tree|\w{40})|invalid object/;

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
  'index.sparse': 'false',
  'submodule.recurse': 'false',
};

/** A repository or submodule of the user's, known by its git folder. */
export interface Database {
  gitDir: string;
  /**
   * The folder that takes what the session writes, so that only delivered work costs the repository anything.
   * Absent for a mirror, and for sessions of version 1.
   */
  checkpoints?: string;
}

/** Works on objects and the user's refs, away from any files and the attributes among them. */
export function database({ gitDir, checkpoints }: Database): GitContext {
  const own = checkpoints && {
    GIT_OBJECT_DIRECTORY: join(checkpoints, 'objects'),
    // Quoted, since a colon would split the path.
    GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(gitDir, 'objects')),
  };
  return { cwd: gitDir, env: { GIT_DIR: gitDir, GIT_WORK_TREE: gitDir, ...own }, config: PLUMBING };
}

/** The same without the session's checkpoints. What is written here stays in the user's repository. */
export function usersDatabase({ gitDir }: Database): GitContext {
  return database({ gitDir });
}

export function withEnv(context: GitContext, env: Environment): GitContext {
  return { ...context, env: { ...context.env, ...env } };
}

/** Runs git, whatever its exit status. */
export async function tryGit(context: GitContext, args: string[], input?: GitInput): Promise<GitResult> {
  let exit: GitExit = { status: null, stderr: '' };
  const pieces = [];
  for await (const piece of runGit(context, args, input, (seen) => (exit = seen))) pieces.push(piece);
  return { ...exit, ok: exit.status === 0, stdout: Buffer.concat(pieces) };
}

/** Git's output in pieces, for what may not fit in memory. Throws if git fails. Leaving the loop early ends git. */
export function streamGit(context: GitContext, args: string[], input?: GitInput): AsyncGenerator<Buffer> {
  return runGit(context, args, input, ({ status, stderr }) => {
    if (status !== 0) throw gitFailure(context, args, stderr);
  });
}

export function gitFailure(context: GitContext, args: string[], stderr: string): BelayError {
  const failure = `git ${args[0]} failed in ${context.cwd}: ${stderr.trim()}`;
  if (!LOST_OBJECT.test(stderr)) return new BelayError(failure);
  return new BelayError(
    'The repository lacks a commit that this session builds on. If you have cloned it afresh, ' +
      `put the old clone back or fetch its commits, then try again. (${failure})`,
  );
}

async function output(context: GitContext, args: string[], input?: GitInput): Promise<Buffer> {
  const { ok, stdout, stderr } = await tryGit(context, args, input);
  if (!ok) throw gitFailure(context, args, stderr);
  return stdout;
}

/** Git's output without its last newline. Throws if git fails. */
export async function git(context: GitContext, args: string[], input?: GitInput): Promise<string> {
  return (await output(context, args, input)).toString().replace(/\n$/, '');
}

/**
 * The fields of `-z` output, one character for each byte, because a file's name need not be UTF-8 and has
 * to reach git again unchanged. Such a "raw" path goes back through `rawInput`, and to people through `shown`.
 */
export async function rawFields(context: GitContext, args: string[], input?: GitInput): Promise<string[]> {
  return splitRaw(await output(context, args, input));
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
