import { posix } from 'node:path';
import type { Offer } from '../../workflows/protocol/campaign.ts';
import { campaignOf } from '../session/spec.ts';
import type { Work } from '../session/work.ts';
import { readList } from '../store/units.ts';
import { changedFiles } from '../workspace/index.ts';

const PATHS_NAMED = 10;

/** For a unit that is a file or a folder, what it changed elsewhere. A new extension is still its own file. */
export async function strayedFiles(
  { spec, store }: Work,
  { assignment, files }: Offer,
  list?: string,
): Promise<string[]> {
  if (assignment.kind !== 'listed') return [];
  const { repo } = spec.workspace;
  const name = (await readList(store, list))[assignment.index]?.name ?? '';
  const own = posix.join(repo.subfolder, name).replace(/\/$/, '');
  const stem = (path: string): string => path.slice(0, path.length - posix.extname(path).length);
  const changed = (await changedFiles(repo, files.base, files.checkpoint)).map(({ path }) => path);
  const others = changed.filter((path) => stem(path) !== stem(own) && !path.startsWith(`${own}/`));
  const isPath = campaignOf(spec).each !== undefined || others.length < changed.length;
  return isPath ? others.slice(0, PATHS_NAMED) : [];
}
