import type { Stats } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { basename } from 'node:path';
import { hasCode, messageOf } from '../../system/errors.ts';
import { type FileContext, ToolError } from '../tool.ts';
import { showPath, showSize } from './paths.ts';
import { listFiles } from './ripgrep.ts';
import { similarityTo } from './similar.ts';

/** The largest file that a tool changes. Both versions are held in memory. */
export const MAX_FILE_BYTES = 16 * 2 ** 20;

export interface Found {
  /** Resolved. */
  path: string;
  shown: string;
  stats: Stats;
}

/** A file or folder that must exist. */
export async function find(given: string, context: FileContext): Promise<Found> {
  const path = await context.resolve(given);
  const found = await lookUp(path, context);
  if (found) return found;
  throw new ToolError(`${showPath(path, context.root)} does not exist. ${await suggest(path, context)}`);
}

/** The file or folder at a resolved path, if any. Nothing else gets through: opening a FIFO can block for ever. */
export async function lookUp(path: string, context: FileContext): Promise<Found | undefined> {
  const shown = showPath(path, context.root);
  const stats = await stat(path).catch((error: unknown) =>
    hasCode(error, 'ENOENT') ? undefined : cannotOpen(shown, error),
  );
  if (stats && !stats.isFile() && !stats.isDirectory()) {
    throw new ToolError(`${shown} is a pipe, socket or device. File tools work on regular files only.`);
  }
  return stats && { path, shown, stats };
}

export function refuseFolder({ shown, stats }: Found): void {
  if (stats.isDirectory()) throw new ToolError(`${shown} is a folder, not a file. List it with glob.`);
}

/** The bytes of a file that is about to be changed. */
export async function load(file: Found): Promise<Buffer> {
  refuseFolder(file);
  checkSize(file.shown, file.stats.size);
  return readFile(file.path).catch((error: unknown) => cannotOpen(file.shown, error));
}

export function checkSize(shown: string, bytes: number): void {
  if (bytes <= MAX_FILE_BYTES) return;
  throw new ToolError(
    `${shown} comes to ${showSize(bytes)}; file tools change files of up to ${showSize(MAX_FILE_BYTES)}. Use bash.`,
  );
}

export function cannotOpen(shown: string, error: unknown): never {
  const cause = hasCode(error, 'ENOTDIR') ? 'part of that path is a file, not a folder' : messageOf(error);
  throw new ToolError(`Cannot open ${shown}: ${cause}.`);
}

async function suggest(missing: string, context: FileContext): Promise<string> {
  const byName = similarityTo(basename(missing));
  const byPath = similarityTo(showPath(missing, context.root));
  const near = (await listFiles(context.root, (file) => byName(basename(file)) >= 0.55, context))
    .map((file) => showPath(file, context.root))
    .map((file) => ({ file, score: byName(basename(file)) + byPath(file) }))
    .sort((a, b) => b.score - a.score)
    .slice(0, 3)
    .map(({ file }) => file);
  return near.length > 0 ? `Did you mean ${near.join(' or ')}?` : 'Look for it with glob.';
}
