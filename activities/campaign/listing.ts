import { posix } from 'node:path';
import picomatch from 'picomatch';
import type { ListedUnit } from '../../workflows/protocol/campaign.ts';
import { MAX_UNITS } from '../store/units.ts';
import { UsageError } from '../system/errors.ts';
import { usersDatabase, rawFields, shown } from '../workspace/git.ts';
import { type Repo, checkout } from '../workspace/repo.ts';

const LONGEST_NAME = 1000;

/**
 * The files that the globs match, named from the folder that the user is in. They are those of `commit`
 * or, without one, those of the checkout. A glob that starts with `!` leaves files out.
 */
export async function matchFiles(repo: Repo, globs: string[], commit: string | undefined): Promise<string[]> {
  const paths = commit
    ? await rawFields(usersDatabase(repo), ['ls-tree', '-r', '-z', '--name-only', commit])
    : await checkoutFiles(repo);
  const [wanted, unwanted] = [false, true].map((negated) =>
    globs.filter((glob) => glob.startsWith('!') === negated).map((glob) => glob.replace(/^!?(\.\/)?/, '')),
  );
  const matches = picomatch(wanted ?? [], { ignore: unwanted });
  return paths
    .map((path) => posix.relative(`/${repo.subfolder}`, `/${shown(path)}`))
    .filter((name) => matches(name))
    .sort();
}

/** A command's output as units, one a line. */
export function linesOf(output: string): string[] {
  return output
    .split('\n')
    .map((line) => line.trim())
    .filter(Boolean);
}

export function toUnits(names: string[]): ListedUnit[] {
  const unique = [...new Set(names)];
  if (unique.length > MAX_UNITS) {
    throw new UsageError(`That gives ${unique.length} units, and a campaign takes at most ${MAX_UNITS}.`);
  }
  const unfit = unique.find((name) => name.length > LONGEST_NAME || name.includes('\0'));
  if (unfit !== undefined) {
    throw new UsageError(
      `A unit is one line of at most ${LONGEST_NAME} characters, which this is not: ${JSON.stringify(unfit.slice(0, 80))}`,
    );
  }
  return unique.map((name) => ({ name, after: [] }));
}

async function checkoutFiles({ root }: Repo): Promise<string[]> {
  const list = (...flags: string[]): Promise<string[]> =>
    rawFields(checkout(root), ['ls-files', '-z', ...flags]);
  const [present, deleted] = await Promise.all([
    list('--cached', '--others', '--exclude-standard'),
    list('--deleted'),
  ]);
  const gone = new Set(deleted);
  return present.filter((path) => !gone.has(path));
}
