// One git process, which cannot outlast its time limit or a stop.
import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import { pipeline } from 'node:stream/promises';
import { BelayError, hasCode, UsageError } from '../system/errors.ts';
import { GivenUp, giveUpSignal } from '../system/give-up.ts';
import type { Environment } from '../system/home.ts';
import { releasePipes } from './pipes.ts';

/** Where and how git runs. */
export interface GitContext {
  cwd: string;
  env?: Environment;
  config?: Record<string, string>;
  /** How long git may keep its caller waiting. */
  limitMs?: number;
  /** Set where git reads the files under `cwd`. It gains the named pipes that were in git's way there. */
  pipes?: Set<string>;
}

export type GitInput = string | Buffer | AsyncIterable<Buffer>;

export interface GitExit {
  status: number | null;
  stderr: string;
}

const LIMIT_MS = 10 * 60_000;
/** For what a slow network or a person at a prompt may hold up. */
export const LONG_LIMIT_MS = 6 * LIMIT_MS;
/** Git removes its locks on SIGTERM, and gets this long to do so. */
const KILL_AFTER_MS = 2000;

/**
 * Git's variables that say where the user's settings are, or who they are. The rest are dropped: inside a
 * hook, for one, they point at another repository or index.
 */
const USER_VARIABLE =
  /^GIT_(CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)|EXEC_PATH|SSH.*|(AUTHOR|COMMITTER)_(NAME|EMAIL))$/;

/** For git that talks to a remote. A slow transfer may take long, and one that has stalled is given up. */
export function overNetwork(context: GitContext): GitContext {
  const config = { 'http.lowSpeedLimit': '1', 'http.lowSpeedTime': '120', ...context.config };
  return { limitMs: LONG_LIMIT_MS, ...context, config };
}

/** Yields git's output, and then tells `onExit` how it ended. Leaving the loop early ends git. */
export async function* runGit(
  context: GitContext,
  args: string[],
  input: GitInput | undefined,
  onExit: (exit: GitExit) => void,
): AsyncGenerator<Buffer> {
  const { cwd, pipes, limitMs = LIMIT_MS } = context;
  const signal = giveUpSignal();
  if (signal?.aborted) throw new GivenUp();
  const child = spawn('git', args, { cwd, env: environment(context) });
  const closed = once(child, 'close') as Promise<[number | null]>;
  closed.catch(() => {});
  const complaints: Buffer[] = [];
  child.stderr.on('data', (chunk: Buffer) => complaints.push(chunk));

  let failure: Error | undefined;
  const fail = (error: Error): void => {
    failure ??= error;
    end(child);
  };
  const onGiveUp = (): void => fail(new GivenUp());
  signal?.addEventListener('abort', onGiveUp);
  let isReaderBusy = false;
  const limit = setTimeout(
    () => (isReaderBusy ? limit.refresh() : fail(tooSlow(cwd, args, limitMs))),
    limitMs,
  );
  const stopReleasing = pipes && releasePipes(cwd, pipes);
  feed(child, input, fail);
  try {
    for await (const chunk of child.stdout) {
      isReaderBusy = true;
      yield chunk as Buffer;
      isReaderBusy = false;
      limit.refresh();
    }
    const [status] = await closed;
    if (failure) throw failure;
    onExit({ status, stderr: Buffer.concat(complaints).toString().trim() });
  } catch (error) {
    if (!hasCode(error, 'ENOENT')) throw failure ?? error;
    throw new UsageError(`Cannot run git in ${cwd}. Check that the folder exists and that git is on PATH.`);
  } finally {
    clearTimeout(limit);
    stopReleasing?.();
    signal?.removeEventListener('abort', onGiveUp);
    end(child);
    await closed.catch(() => {});
  }
}

function environment({ config = {}, env: own }: GitContext): Environment {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !name.startsWith('GIT_') || USER_VARIABLE.test(name),
  );
  const settings = Object.entries(config);
  const env: Environment = {
    ...Object.fromEntries(inherited),
    GIT_TERMINAL_PROMPT: '0',
    GIT_CONFIG_COUNT: String(settings.length),
    LANGUAGE: 'en',
    ...own,
  };
  for (const [index, [key, value]] of settings.entries()) {
    env[`GIT_CONFIG_KEY_${index}`] = key;
    env[`GIT_CONFIG_VALUE_${index}`] = value;
  }
  return env;
}

function feed(
  { stdin }: ChildProcessWithoutNullStreams,
  input: GitInput | undefined,
  fail: (error: Error) => void,
): void {
  // Git may exit before it has read its input. Its exit status says why.
  stdin.on('error', () => {});
  if (typeof input !== 'object' || Buffer.isBuffer(input)) return void stdin.end(input);
  pipeline(input, stdin).catch((error: Error) => {
    if (!hasCode(error, 'EPIPE', 'ERR_STREAM_PREMATURE_CLOSE')) fail(error);
  });
}

/** Closes the streams too, because a filter or an ssh that git started may hold them open. */
function end(child: ChildProcessWithoutNullStreams): void {
  if (child.pid !== undefined && child.kill()) setTimeout(() => child.kill('SIGKILL'), KILL_AFTER_MS).unref();
  for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
}

function tooSlow(cwd: string, [command]: string[], limitMs: number): BelayError {
  return new BelayError(
    `git ${command} in ${cwd} gave no answer for ${Math.ceil(limitMs / 60_000)} min, so it was ended. ` +
      'Look for a disk, a network or a git filter that hangs, then try again.',
  );
}
