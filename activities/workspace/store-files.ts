// Puts changed files into the private index. One that git cannot take is left out, and never holds up the rest.
import { accessSync, constants, lstatSync, readFileSync } from 'node:fs';
import { extname } from 'node:path';
import { hasCode } from '../system/errors.ts';
import { removeFolder } from './folders.ts';
import { gitFailure, onDisk, rawFields, rawInput, shown, tryGit } from './git.ts';
import type { Tracker } from './tracker.ts';
import { bookkeeping } from './workspace.ts';

const LARGEST_FILE_MB = 256;
/** How often a list that git has refused is halved, in search of the paths to blame. */
const MOST_SPLITS = 100;
const NOT_THE_PATHS_FAULT = /No space left|quota exceeded|Read-only file system|index\.lock|unable to write/i;
const CONVERSIONS = ['text', 'eol', 'filter', 'ident', 'working-tree-encoding'];

type LeaveOut = (rawPath: string, reason: string) => void;

export function classifyFile(path: Buffer): 'fine' | 'gone' | 'special' | 'huge' | 'unreadable' {
  try {
    const stats = lstatSync(path);
    if (stats.isSymbolicLink()) return 'fine';
    if (!stats.isFile()) return stats.isDirectory() ? 'gone' : 'special';
    accessSync(path, constants.R_OK);
    return stats.size > LARGEST_FILE_MB * 2 ** 20 ? 'huge' : 'fine';
  } catch (error) {
    if (hasCode(error, 'EACCES')) return 'unreadable';
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) return 'gone';
    throw error;
  }
}

/** Which paths to store, and which to drop from the index. The rest keep the version that it has. */
export async function sortFiles(
  tracker: Tracker,
  paths: string[],
  leaveOut: LeaveOut,
): Promise<Record<'store' | 'drop', string[]>> {
  const [store, drop]: [string[], string[]] = [[], []];
  for (const path of paths) {
    const kind = classifyFile(onDisk(tracker.root, path));
    const committed = kind === 'huge' ? await committedSize(tracker, path) : undefined;
    if (kind === 'fine' || (committed ?? 0) > LARGEST_FILE_MB * 2 ** 20) store.push(path);
    else if (kind === 'unreadable') leaveOut(path, 'unreadable');
    else if (kind === 'huge') leaveOut(path, `over ${LARGEST_FILE_MB} MB`);
    else if (kind === 'special') leaveOut(path, 'not a regular file');
    // What an earlier checkpoint holds of a log that has since grown is of no use.
    if (kind === 'gone' || kind === 'special' || (kind === 'huge' && committed === undefined))
      drop.push(path);
  }
  return { store, drop };
}

async function committedSize({ context, ws }: Tracker, path: string): Promise<number | undefined> {
  const name = `${ws.repo.head ?? 'HEAD'}:${shown(path)}`;
  const { ok, stdout } = await tryGit(context, ['cat-file', '-s', name]);
  return ok ? Number(stdout.toString()) : undefined;
}

export async function storeFiles({ context }: Tracker, paths: string[], leaveOut: LeaveOut): Promise<void> {
  const args = ['update-index', '--add', '--remove', '--replace', '-z', '--stdin'];
  // Attributes mostly go by extension, so this puts the refused paths side by side.
  const lists = paths.length > 0 ? [paths.toSorted((a, b) => extname(a).localeCompare(extname(b)))] : [];
  for (const list of lists) {
    const { ok, stderr } = await tryGit(context, args, rawInput(list));
    if (ok) {
      for (const [, path = ''] of stderr.matchAll(/^Ignoring path (.*)$/gm))
        leaveOut(Buffer.from(path).toString('latin1'), 'git allows no such name');
    } else if (NOT_THE_PATHS_FAULT.test(stderr)) {
      throw gitFailure(context, args, stderr);
    } else if (list.length > 1 && lists.length < 2 * MOST_SPLITS) {
      const half = list.length >> 1;
      lists.push(list.slice(0, half), list.slice(half));
    } else {
      const reason = /^(?:error|fatal): (.*)/m.exec(stderr)?.[1] ?? stderr;
      for (const path of list) leaveOut(path, `git refused: ${reason}`);
    }
  }
}

/**
 * Git calls a file modified if it was committed before an attribute such as `eol` covered it. This drops the paths that
 * are still exactly as a checkout writes them.
 */
export async function withoutUntouched(tracker: Tracker, paths: string[]): Promise<string[]> {
  const { context, root, ws } = tracker;
  if (paths.length === 0) return paths;
  const fields = await rawFields(context, ['check-attr', '-z', '--stdin', ...CONVERSIONS], rawInput(paths));
  const isConverted = (at: number): boolean => !/^(unspecified|unset|auto)$/.test(fields[at + 2] ?? '');
  const suspects = [...new Set(fields.filter((_, at) => at % 3 === 0 && isConverted(at)))];
  if (suspects.length === 0) return paths;

  const fresh = bookkeeping(ws, 'as-checked-out');
  await tryGit(
    context,
    ['checkout-index', '--force', `--prefix=${fresh}/`, '-z', '--stdin'],
    rawInput(suspects),
  );
  const untouched = new Set(suspects.filter((path) => isSameFile(onDisk(root, path), onDisk(fresh, path))));
  await removeFolder(fresh);
  return paths.filter((path) => !untouched.has(path));
}

function isSameFile(one: Buffer, other: Buffer): boolean {
  if (classifyFile(one) !== 'fine' || classifyFile(other) !== 'fine') return false;
  const [a, b] = [lstatSync(one), lstatSync(other)];
  const isAlike = a.isFile() && b.isFile() && a.size === b.size && (a.mode & 0o100) === (b.mode & 0o100);
  return isAlike && readFileSync(one).equals(readFileSync(other));
}
