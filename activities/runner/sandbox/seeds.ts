import { constants, copyFileSync, existsSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { hasCode } from '../../system/errors.ts';
import type { Seed } from '../../toolchains/catalog.ts';

/** About ten seconds' work. What a larger cache holds beyond it is downloaded if it is needed. */
const MAX_FILES = 200_000;

/**
 * Starts a private cache as a tree of links to the files of the user's. Those are read-only in the sandbox, so a tool
 * finds all that the user has downloaded, can add to it, and changes none of it.
 */
export function plantSeed({ from, to, rewritten, whole, omitted }: Seed, cache: string): void {
  if (existsSync(join(cache, to))) return;
  const [isRewritten, isWhole, isOmitted] = [rewritten, whole, omitted].map((pattern) =>
    pattern ? new RegExp(pattern) : undefined,
  );
  // Counted apart, so that many packages do not crowd out the index that leads to them.
  const planted = { inWhole: 0, others: 0 };

  function plant(path: string, inWhole: boolean): void {
    mkdirSync(join(cache, to, path), { recursive: true });
    for (const entry of readdirSync(join(from, path), { withFileTypes: true })) {
      if (inWhole) planted.inWhole++;
      else if (planted.others++ > MAX_FILES) return;
      const name = `${path}/${entry.name}`;
      const beginsWhole = !inWhole && isWhole?.test(name) === true;
      if (isOmitted?.test(name) || (beginsWhole && planted.inWhole > MAX_FILES)) continue;
      const [source, target] = [join(from, name), join(cache, to, name)];
      try {
        if (entry.isDirectory()) plant(name, inWhole || beginsWhole);
        else if (entry.isFile() && isRewritten?.test(name))
          copyFileSync(source, target, constants.COPYFILE_FICLONE);
        else symlinkSync(source, target);
      } catch (error) {
        // The user's own tools may be tidying their cache meanwhile.
        if (!hasCode(error, 'ENOENT', 'EACCES', 'EEXIST')) throw error;
      }
    }
  }
  if (existsSync(from)) plant('', false);
  else mkdirSync(join(cache, to), { recursive: true });
}
