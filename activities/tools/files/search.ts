import { basename, relative } from 'node:path';
import picomatch from 'picomatch';
import type { FileContext } from '../tool.ts';
import type { Found } from './open.ts';

/**
 * Tests absolute paths as ripgrep's --glob would: a glob with no slash matches names at any depth, and
 * `!` excludes. Models write one with a slash from the searched folder or from the root; both work.
 */
export function globFilter(
  glob: string | undefined,
  folder: string,
  root: string,
): (file: string) => boolean {
  if (glob === undefined) return () => true;
  const excludes = /^![^(]/.test(glob);
  const pattern = excludes ? glob.slice(1) : glob;
  const matches = picomatch(pattern, { dot: true });
  const names = (file: string) =>
    pattern.includes('/') ? [relative(folder, file), relative(root, file), file] : [basename(file)];
  return (file) => names(file).some((name) => matches(name)) !== excludes;
}

/** Says what a search that found nothing did not look at. */
export function nothingFound(start: Found, context: FileContext): string {
  return context.mayRead(start.path)
    ? `No matches in ${start.shown}. Ignored files and symlinks are skipped unless path names them.`
    : `No matches in ${start.shown}. Searches skip files that need permission; ask for one with read.`;
}
