// Changed files in the order and shape of a file tree.
import { groupBy } from '../../../../activities/system/group-by.ts';
import type { FileDiff } from '../../../../activities/workspace/file-diffs.ts';

export interface TreeRow {
  depth: number;
  name: string;
  /** A folder's ends in a slash. */
  path: string;
  /** Absent for a folder. */
  file?: FileDiff;
}

/** Folders come before files. One that holds only another folder shares its row. */
export function buildTree(files: FileDiff[], folder = '', depth = 0): TreeRow[] {
  const groups = groupBy(files, ({ path }) => path.slice(0, path.indexOf('/', folder.length) + 1));
  const rowOf = (path: string): TreeRow => ({
    depth,
    path,
    name: path.slice(folder.length).replace(/\/$/, ''),
  });
  const folders = [...groups].flatMap(([name, inside]) => {
    if (name === '') return [];
    const path = findSharedFolder(inside);
    return [rowOf(path), ...buildTree(inside, path, depth + 1)];
  });
  return [...folders, ...(groups.get('') ?? []).map((file) => ({ ...rowOf(file.path), file }))];
}

function findSharedFolder(files: FileDiff[]): string {
  const parentOf = (path: string): string => path.replace(/[^/]+\/?$/, '');
  let folder = parentOf(files[0]?.path ?? '');
  for (const { path } of files) while (!path.startsWith(folder)) folder = parentOf(folder);
  return folder;
}

/** Those whose new or old path has every word of the filter, in any case. */
export function filterFiles(files: FileDiff[], filter: string): FileDiff[] {
  const words = filter.toLowerCase().split(/\s+/);
  return files.filter(({ path, before }) => {
    const paths = `${path} ${before?.path ?? ''}`.toLowerCase();
    return words.every((word) => paths.includes(word));
  });
}
