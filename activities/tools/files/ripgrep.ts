import { spawn } from 'node:child_process';
import { rgPath } from '@vscode/ripgrep';
import { type FileContext, ToolError } from '../tool.ts';

const TIME_LIMIT_S = 60;
const MAX_FILES = 500_000;

/**
 * Without --follow, ripgrep skips symlinks, so under a resolved path it names only resolved paths.
 * Globs are matched by the callers, because ripgrep's own would override the ignore files.
 */
export const WALK = ['--hidden', '--glob=!.git'];

export interface SearchContext extends FileContext {
  /** What ripgrep finds at the path `-`. */
  stdin?: string;
}

/** What ripgrep prints, a record at a time. Leaving the loop early ends the process. */
export async function* ripgrep(
  args: string[],
  recordEnd: string,
  context: SearchContext,
): AsyncGenerator<string> {
  context.signal.throwIfAborted();
  // --no-messages keeps the names of unreadable files out of stderr; errors in the arguments still appear.
  const child = spawn(rgPath, ['--no-config', '--no-messages', '--null', ...args], {
    cwd: context.root,
    stdio: 'pipe',
    signal: context.signal,
    timeout: TIME_LIMIT_S * 1000,
  });
  // ripgrep may end before it has read all of it.
  child.stdin.on('error', () => undefined).end(context.stdin);
  let complaint = '';
  child.stderr
    .setEncoding('utf8')
    .on('data', (text: string) => (complaint = (complaint + text).slice(-2000)));
  child.on('error', (error) => (complaint = error.message));
  const closed = new Promise((resolve) => child.on('close', resolve));
  try {
    let rest = '';
    for await (const chunk of child.stdout.setEncoding('utf8') as AsyncIterable<string>) {
      const records = (rest + chunk).split(recordEnd);
      rest = records.pop() ?? '';
      yield* records;
    }
    await closed;
  } finally {
    child.kill();
  }
  context.signal.throwIfAborted();
  if (child.signalCode) {
    throw new ToolError(
      `The search was stopped unfinished (the limit is ${TIME_LIMIT_S} s). Give a narrower path.`,
    );
  }
  if (complaint && child.exitCode !== 0 && child.exitCode !== 1) throw new ToolError(complaint.trim());
}

/** Output of the form `path NUL text LF`, where the path may itself hold an LF. */
export async function* ripgrepLines(
  args: string[],
  context: SearchContext,
): AsyncGenerator<{ path: string; text: string }> {
  let start = '';
  for await (const record of ripgrep(['--with-filename', ...args], '\n', context)) {
    const cut = record.indexOf('\0');
    if (cut >= 0) yield { path: start + record.slice(0, cut), text: record.slice(cut + 1) };
    start = cut >= 0 ? '' : `${start}${record}\n`;
  }
}

/** The readable, unignored files at or under a resolved path, sorted. */
export async function listFiles(
  path: string,
  wanted: (file: string) => boolean,
  context: FileContext,
): Promise<string[]> {
  const files: string[] = [];
  for await (const file of ripgrep([...WALK, '--files', '--', path], '\0', context)) {
    if (wanted(file) && context.mayRead(file)) checkFileCount(files.push(file));
  }
  return files.sort();
}

export function checkFileCount(count: number): void {
  if (count > MAX_FILES) throw new ToolError(`More than ${MAX_FILES} files match. Give a narrower path.`);
}
