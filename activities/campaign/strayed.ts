// Finds the files that a unit has changed beyond its own.
import { posix } from 'node:path';
import type { ListedUnit, Offer } from '../../workflows/protocol/campaign.ts';
import { campaignOf } from '../session/spec.ts';
import type { Work } from '../session/work.ts';
import { listedUnit } from '../store/units.ts';
import { changedFiles } from '../workspace/index.ts';
import { treeFiles } from '../workspace/tree-files.ts';

const PATHS_NAMED = 10;

/** Says whether a path, from the top of the repository, belongs to a unit. */
type Claim = (path: string) => boolean;

/** What a unit changed elsewhere. Nothing, if there is no telling which files are its own. */
export async function strayedFiles(
  { spec, store }: Work,
  { assignment, files }: Offer,
  list?: string,
): Promise<string[]> {
  const unit = await listedUnit(store, list, assignment);
  if (!unit) return [];
  const { repo } = spec.workspace;
  const { each, eachFrom } = campaignOf(spec);
  const changed = (await changedFiles(repo, files.base, files.checkpoint)).map(({ path }) => path);
  const outside = (claims: Claim[]): string[] =>
    claims.length > 0
      ? changed.filter((path) => !claims.some((owns) => owns(path))).slice(0, PATHS_NAMED)
      : [];

  if (each ?? eachFrom) {
    // A command's lines need not be paths.
    const owns = claim(posix.join(repo.subfolder, unit.name));
    return each || changed.some(owns) ? outside([owns]) : [];
  }
  // A planner may count from the folder that the user started in, as the task does.
  const claimsOf = (path: string): Claim[] => [claim(path), claim(posix.join(repo.subfolder, path))];
  if (unit.files?.length) return outside(unit.files.flatMap(claimsOf));

  const known = [...changed, ...(await treeFiles(repo, files.base)).map(({ path }) => path)];
  const mentioned = mentions(unit).flatMap((word): Claim[] => [
    ...claimsOf(word),
    (path) => path.endsWith(`/${word}`),
  ]);
  return outside(mentioned.filter((owns) => known.some(owns)));
}

/** To a file or a folder. A file with a new extension is still the same one. */
function claim(given: string): Claim {
  const own = posix.normalize(given).replace(/\/$/, '');
  const stem = (path: string): string => path.slice(0, path.length - posix.extname(path).length);
  return (path) => own === '.' || stem(path) === stem(own) || path.startsWith(`${own}/`);
}

/** What may be a path. A plain word such as "test" is not taken for one, unless it is the whole name. */
function mentions({ name, detail = '' }: ListedUnit): string[] {
  const words = `${name} ${detail}`.split(/[\s`'",;:()]+/).map((word) => word.replace(/[.!?]+$/, ''));
  return [...new Set([name, ...words.filter((word) => /[./]/.test(word) && /[^./]/.test(word))])];
}
