import { someOf } from '../../workflows/protocol/text.ts';
import { groupBy } from '../system/group-by.ts';
import { type CodeOwners, findOwners } from './code-owners.ts';

export interface Part {
  /** For people. Two parts can have the same. */
  name: string;
  paths: string[];
}

interface Change {
  path: string;
  /** The path that it was renamed from. */
  from?: string;
}

/** Changes that cannot be parted: one file, or renames that share a path. */
interface Bundle {
  /** The first of its new paths, which decides where it goes. */
  path: string;
  paths: string[];
  /** A rename counts as one, as on a forge. */
  files: number;
}

const OWNERS_NAMED = 3;

/** Divides a change by owners, by folder, or into parts of at most so many files. Parts come in path order. */
export function divide(changes: Change[], how: 'owners' | 'dir' | number, codeOwners?: CodeOwners): Part[] {
  const bundles = bundle(changes);
  if (how === 'owners') return byOwners(bundles, codeOwners);
  return how === 'dir' ? byFolder(bundles) : bySize(bundles, Math.max(1, Math.floor(how) || 1));
}

function bundle(changes: Change[]): Bundle[] {
  const links = groupBy(
    changes.flatMap(({ path, from }) =>
      from === undefined
        ? []
        : [
            { one: path, other: from },
            { one: from, other: path },
          ],
    ),
    ({ one }) => one,
  );
  const newPaths = new Set(changes.map(({ path }) => path));
  const taken = new Set<string>();
  return [...newPaths].sort().flatMap((path) => {
    if (taken.has(path)) return [];
    const linked = new Set([path]);
    for (const next of linked) {
      taken.add(next);
      for (const { other } of links.get(next) ?? []) linked.add(other);
    }
    const paths = [...linked];
    return { path, paths, files: paths.filter((one) => newPaths.has(one)).length };
  });
}

function toPart(name: string, bundles: Bundle[]): Part {
  return { name, paths: bundles.flatMap(({ paths }) => paths).sort() };
}

function bySize(bundles: Bundle[], most: number): Part[] {
  const groups: Bundle[][] = [];
  let left = bundles.reduce((sum, { files }) => sum + files, 0);
  let [size, evenSize] = [0, 0];
  for (const next of bundles) {
    if (size >= evenSize || size + next.files > most) {
      groups.push([]);
      [size, evenSize] = [0, Math.ceil(left / Math.ceil(left / most))];
    }
    groups.at(-1)?.push(next);
    size += next.files;
    left -= next.files;
  }
  return groups.map((group) =>
    toPart([...new Set([group[0]?.path, group.at(-1)?.path])].join(' to '), group),
  );
}

function byFolder(bundles: Bundle[]): Part[] {
  const folders = bundles.map(({ path }) => path.split('/').slice(0, -1));
  const depth = depthToDivideAt(folders);
  const groups = groupBy(bundles, ({ path }) => {
    const names = path.split('/').slice(0, -1);
    return names.length < depth ? undefined : names.slice(0, depth + 1).join('/');
  });
  return [...groups].map(([folder, group]) =>
    toPart(folder === '' ? 'top folder' : (folder ?? 'the rest'), group),
  );
}

/** Where the folders first branch, so that one `package.json` does not make all of `src/` one part. */
function depthToDivideAt(folders: string[][]): number {
  for (let depth = 0; ; depth++) {
    const { size } = new Set(folders.flatMap((names) => names[depth] ?? []));
    if (size > 1) return depth;
    // They never branch, so this is the deepest folder that all share.
    if (size === 0) return folders.reduce((least, { length }) => Math.min(least, length), depth);
  }
}

/** A rename concerns the owners of both its paths. */
function byOwners(bundles: Bundle[], codeOwners: CodeOwners | undefined): Part[] {
  const all = bundles.flatMap(({ paths }) => paths);
  const owners = codeOwners && findOwners(all, codeOwners);
  const groups = groupBy(bundles, ({ paths }) =>
    [...new Set(paths.flatMap((path) => owners?.get(path) ?? []))].sort().join('\n'),
  );
  return [...groups].map(([names, group]) =>
    toPart(someOf(names.split('\n'), OWNERS_NAMED) || 'no owner', group),
  );
}
