// The files that differ between two commits, as a person reviews them.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { batchesOf } from '../system/batches.ts';
import { decodeOrEscape } from '../system/utf8.ts';
import { diffArgs } from './changes.ts';
import { database, git, rawFields, rawInput, withEnv, type Database, type GitContext } from './git.ts';

/** A file on one side of a change. */
export interface FileVersion {
  path: string;
  mode: string;
  /** For a submodule, its commit. */
  blob: string;
}

export interface FileDiff {
  /** The new path, or the old one of a deleted file. */
  path: string;
  status: 'added' | 'deleted' | 'modified' | 'renamed';
  before?: FileVersion;
  after?: FileVersion;
  insertions: number;
  deletions: number;
  isBinary: boolean;
  isGenerated: boolean;
}

const STATUSES: Record<string, FileDiff['status']> = { A: 'added', D: 'deleted', R: 'renamed' };

const GENERATED_NAME =
  /(^|\/)(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|go\.sum|Package\.resolved)$|\.(lock(file|\.json)?|min\.(js|css)|(js|css)\.map)$/;

export async function listFileDiffs(repo: Database, from: string, to: string): Promise<FileDiff[]> {
  const folder = await mkdtemp(join(tmpdir(), 'belay-diff-'));
  // Git takes attributes from the index. With the user's, a text file marked `-diff` would count as binary.
  const withIndex = (name: string): GitContext =>
    withEnv(database(repo), { GIT_INDEX_FILE: join(folder, name) });
  try {
    const [fields] = await Promise.all([
      rawFields(withIndex('empty'), diffArgs(['-z', '--raw', '--numstat', '--no-abbrev'], from, to)),
      // The attributes are those from before the change, so that it cannot mark its own files as not worth a look.
      git(withIndex('before'), ['read-tree', from]),
    ]);
    const files = parseFileDiffs(fields);
    const paths = files.map(({ path }) => path);
    const marks = await readGeneratedMarks(withIndex('before'), paths);
    return files.map((file, at) => ({ ...file, isGenerated: marks[at] ?? GENERATED_NAME.test(file.path) }));
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** A raw path as a `FileDiff` has it. */
export function decodePath(raw: string): string {
  return decodeOrEscape(Buffer.from(raw, 'latin1'));
}

/** Git writes the `--raw` records of all files, and then their `--numstat` records in the same order. */
function parseFileDiffs(fields: string[]): Omit<FileDiff, 'isGenerated'>[] {
  let at = 0;
  const next = (): string => fields[at++] ?? '';
  const files = [];
  while (fields[at]?.startsWith(':')) {
    const [oldMode = '', mode = '', oldBlob = '', blob = '', letters = ''] = next().slice(1).split(' ');
    const status = STATUSES[letters.charAt(0)] ?? 'modified';
    const oldPath = decodePath(next());
    const path = status === 'renamed' ? decodePath(next()) : oldPath;
    const before = status === 'added' ? undefined : { path: oldPath, mode: oldMode, blob: oldBlob };
    files.push({ path, status, before, after: status === 'deleted' ? undefined : { path, mode, blob } });
  }
  return files.map((file) => {
    const [insertions, deletions] = next().split('\t');
    if (file.status === 'renamed') at += 2;
    const counts = { insertions: Number(insertions) || 0, deletions: Number(deletions) || 0 };
    return { ...file, ...counts, isBinary: insertions === '-' };
  });
}

/** For each path, whether `.gitattributes` calls it generated. Undefined where that says nothing. */
async function readGeneratedMarks(context: GitContext, paths: string[]): Promise<(boolean | undefined)[]> {
  const args = ['check-attr', '--cached', '-z', '--stdin', 'linguist-generated', 'diff'];
  const input = rawInput(paths.map((path) => Buffer.from(path).toString('latin1')));
  // Each attribute of each path is three fields: the path, the name and the value.
  return batchesOf(await rawFields(context, args, input), 6).map(([, , generated, , , diff]) => {
    if (generated !== 'unspecified') return generated === 'set' || generated === 'true';
    return diff === 'unset' ? true : undefined;
  });
}
