// A fact that speaks of what its session changed is true only where that work has been merged.

import * as z from 'zod';
import type { Repo } from '../../workspace/index.ts';
import { readBlobs, treeFiles, type Edit } from '../../workspace/tree-files.ts';
import type { Fact } from './facts.ts';

const MOST_NEEDS = 5;
/** Paths, and names that are no ordinary words. */
const NAME = /`([^`\s]{3,})`|([\w@-]+(?:[./][\w-]+)+|\w*[a-z][A-Z_]\w+)/g;

/** That a file exists, or holds a name; or with `not`, the opposite. */
export const need = z.object({ path: z.string(), name: z.string().optional(), not: z.boolean().optional() });
export type Need = z.infer<typeof need>;

/** The files and names in `text` that came or went with these edits. */
export function needsOf(text: string, edits: Edit[]): Need[] {
  const names = new Set(
    [...text.matchAll(NAME)].map(([, quoted, bare]) => quoted?.replace(/\(\)$/, '') ?? bare ?? ''),
  );
  return [...names]
    .flatMap((name): Need[] => {
      const isNamed = ({ path }: Edit): boolean =>
        `/${path}`.endsWith(`/${name}`) || path.startsWith(`${name}/`);
      const file = edits.find(
        (edit) => isNamed(edit) && (edit.before === undefined || edit.after === undefined),
      );
      if (file) return [{ path: file.path, not: file.after === undefined || undefined }];
      const [had, has] = [
        edits.find(({ before }) => before?.includes(name)),
        edits.find(({ after }) => after?.includes(name)),
      ];
      if (has && !had) return [{ path: has.path, name }];
      return had && !has ? [{ path: had.path, name, not: true }] : [];
    })
    .slice(0, MOST_NEEDS);
}

/** The facts that hold in the files of `commit`, without those that they replace there. */
export async function holdingIn(repo: Repo, commit: string | undefined, facts: Fact[]): Promise<Fact[]> {
  const needs = facts.flatMap((fact) => fact.needs ?? []);
  if (needs.length === 0) return facts;
  const blobs = new Map((commit ? await treeFiles(repo, commit) : []).map(({ path, blob }) => [path, blob]));
  const texts = await readBlobs(
    repo,
    needs.flatMap(({ path, name }) => (name && blobs.get(path)) || []),
  );
  const isMet = ({ path, name, not = false }: Need): boolean =>
    not !== (name ? (texts.get(blobs.get(path) ?? '') ?? '').includes(name) : blobs.has(path));
  const holding = facts.filter((fact) => fact.needs?.every(isMet) ?? true);
  const replaced = new Set(holding.flatMap(({ replaces = [] }) => replaces));
  return holding.filter(({ id }) => !replaced.has(id));
}
