import { readdir } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { isInside } from '../../permissions/paths.ts';
import type { FileChange } from '../../runner/jobs.ts';
import { sha256 } from '../../system/hash.ts';
import { asTextFile, checkInsertion, usualLineEnd } from '../files/encoding.ts';
import { find, load } from '../files/open.ts';
import { showPath, showSize } from '../files/paths.ts';
import { ToolError, type FileContext } from '../tool.ts';
import type { Edit, Refactoring } from './protocol.ts';

const MAX_CHANGED_BYTES = 64 * 2 ** 20;

/** The bytes that a server's edits and moves come to. Nothing but the edited spans differs from the files. */
export async function toChanges({ files, moves }: Refactoring, context: FileContext): Promise<FileChange[]> {
  const changes = new Map<string, FileChange & { before: Buffer }>();
  let bytes = 0;
  const changeOf = async (name: string): Promise<FileChange & { before: Buffer }> => {
    const found = await find(name, context);
    if (!isInside(context.root, found.path) || found.shown.split('/').includes('node_modules'))
      throw new ToolError(
        `That would change ${found.shown}, which belongs to a dependency. Nothing was changed.`,
      );
    const before = await load(found);
    if ((bytes += before.length) > MAX_CHANGED_BYTES)
      throw new ToolError(
        `That would change more than ${showSize(MAX_CHANGED_BYTES)} of files. Nothing was changed.`,
      );
    const change = changes.get(found.path) ?? { path: found.path, before, after: before };
    changes.set(found.path, change);
    return change;
  };

  for (const { path, hash, edits } of files) {
    const change = await changeOf(path);
    const file = asTextFile(change.before);
    if (!file || sha256(file.text) !== hash) throw changedMeanwhile(path);
    for (const { text } of edits) checkInsertion(file, text, path);
    change.after = file.encode(
      applyEdits(
        file.text,
        edits.map((edit) => ({ ...edit, text: file.spell(edit.text) })),
      ),
    );
  }
  for (const move of moves) {
    const [from, to] = await Promise.all([find(move.from, context), context.resolve(move.to)]);
    for (const path of from.stats.isDirectory() ? await filesIn(from.path, context) : [from.path])
      (await changeOf(path)).moveTo = join(to, relative(from.path, path));
  }
  return [...changes.values()].filter(({ before, after, moveTo }) => moveTo || !before.equals(after));
}

/** A file's text, as the offsets of edits count it. */
export async function loadText(path: string, context: FileContext): Promise<string> {
  return asTextFile(await load(await find(path, context)))?.text ?? '';
}

export function changedMeanwhile(path: string): ToolError {
  return new ToolError(`${path} changed during this call. Nothing was changed; call again.`);
}

function applyEdits(text: string, edits: Edit[]): string {
  const lineEnd = usualLineEnd(text);
  const parts: string[] = [];
  let done = 0;
  for (const { start, end, text: fresh } of edits.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    if (start < done) throw new ToolError("The server's edits overlap. Nothing was changed.");
    parts.push(text.slice(done, start), fresh.replace(/\r?\n/g, lineEnd));
    done = end;
  }
  return parts.join('') + text.slice(done);
}

/** Ignored ones too, since a folder moves whole. */
async function filesIn(folder: string, context: FileContext): Promise<string[]> {
  const files: string[] = [];
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (entry.isDirectory() && entry.name !== '.git') files.push(...(await filesIn(path, context)));
    else if (entry.isFile()) files.push(path);
    else
      throw new ToolError(
        `${showPath(path, context.root)} is a link or a repository, which lsp does not move. Move it first.`,
      );
  }
  return files;
}
