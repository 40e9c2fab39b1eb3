import { basename } from 'node:path';
import { groupBy } from '../system/group-by.ts';
import type { TreeFile } from '../toolchains/projects.ts';
import { database, git, rawFields, shown, tryGit, withEnv } from './git.ts';
import { treeChanges } from './objects.ts';
import type { Repo } from './repo.ts';

/** The regular files of a commit: all of them, or those at and under `paths`. */
export async function treeFiles(repo: Repo, commit: string, paths?: string[]): Promise<TreeFile[]> {
  if (paths?.length === 0) return [];
  const wanted = (paths ?? []).map((path) => `:(literal)${path}`);
  const entries = await rawFields(database(repo), [
    'ls-tree',
    '-r',
    '-z',
    '--full-tree',
    commit,
    '--',
    ...wanted,
  ]);
  return entries.flatMap((entry) => {
    const [, blob, path] = /^100\d+ blob (\w+)\t(.*)$/s.exec(entry) ?? [];
    return blob && path ? { blob, path: shown(path) } : [];
  });
}

export interface FolderEntry {
  path: string;
  name: string;
  isFolder: boolean;
}

/** What some folders of a commit hold directly, by folder. The top is the empty path. */
export async function listFolders(
  repo: Repo,
  commit: string,
  folders: string[],
): Promise<Map<string, FolderEntry[]>> {
  // Given a folder and one inside it, git would leave the inner one out of the outer one's listing.
  const batches = groupBy(folders, (folder) => (folder ? folder.split('/').length : 0));
  const listings = [...batches.values()].map((batch) => {
    const paths = batch.filter(Boolean).map((folder) => `:(literal)${folder}/`);
    return rawFields(database(repo), ['ls-tree', '-z', '--full-tree', commit, '--', ...paths]);
  });
  const entries = (await Promise.all(listings)).flat().map((line): FolderEntry => {
    const path = shown(line.slice(line.indexOf('\t') + 1));
    return { path, name: basename(path), isFolder: !/^\d+ blob/.test(line) };
  });
  return groupBy(entries, ({ path }) => path.slice(0, Math.max(0, path.lastIndexOf('/'))));
}

/** Empty for a file that a partial clone lacks. */
export async function readTreeFile(repo: Repo, { blob }: TreeFile): Promise<string> {
  const offline = withEnv(database(repo), { GIT_NO_LAZY_FETCH: '1' });
  return new TextDecoder().decode((await tryGit(offline, ['cat-file', 'blob', blob])).stdout);
}

const LONGEST_TEXT = 2 * 1024 * 1024;

/** The texts of many blobs, by id. One that is binary, over 2 MB or missing stands as a line that holds its id. */
export async function readBlobs(repo: Repo, blobs: string[]): Promise<Map<string, string>> {
  const texts = new Map(blobs.map((blob) => [blob, `[content ${blob}]`]));
  if (blobs.length === 0) return texts;
  const sizes = await git(database(repo), ['cat-file', '--batch-check'], [...texts.keys()].join('\n'));
  const small = [...sizes.matchAll(/^(\w+) blob (\d+)$/gm)]
    .map(([header, blob = '', size]) => ({ header, blob, size: Number(size) }))
    .filter(({ size }) => size <= LONGEST_TEXT);
  const wanted = small.map(({ blob }) => `${blob}\n`).join('');
  const { stdout } = await tryGit(database(repo), ['cat-file', '--batch'], wanted);
  let at = 0;
  for (const { header, blob, size } of small) {
    const start = at + header.length + 1;
    const bytes = stdout.subarray(start, start + size);
    at = start + size + 1;
    if (!bytes.includes(0)) texts.set(blob, new TextDecoder().decode(bytes).replaceAll('\r\n', '\n'));
  }
  return texts;
}

/** A file before and after some work. A side on which it does not exist is absent. */
export interface Edit {
  path: string;
  before?: string;
  after?: string;
}

export async function readEdits(repo: Repo, from: string, to: string): Promise<Edit[]> {
  const changes = await treeChanges(repo, from, to);
  const exists = (object: string): boolean => /[^0]/.test(object);
  const texts = await readBlobs(
    repo,
    changes.flatMap(({ earlier, object }) => [earlier, object]).filter(exists),
  );
  return changes.map(({ rawPath, earlier, object }) => ({
    path: shown(rawPath),
    before: texts.get(earlier),
    after: texts.get(object),
  }));
}
