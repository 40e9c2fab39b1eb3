import { join } from 'node:path';
import picomatch from 'picomatch';
import { below, isInside } from './paths.ts';

/** The folders that a glob may start from. All have their symlinks resolved. */
export interface Places {
  /** The top of the workspace. */
  root: string;
  /** The top of the user's checkout. The same as `root` in place. */
  checkout: string;
  userHome: string;
}

/**
 * An ambiguous glob gets the safer reading. A glob that `restricts` ignores letter case, as some file systems do,
 * and holds in the checkout as well as the workspace. One that `permits` means only what it plainly says.
 */
export type Intent = 'restricts' | 'permits';

/** The folder is kept apart, so that a bracket in its name is not taken for part of the glob. */
export interface AnchoredGlob {
  folder: string;
  glob: string;
}

export function anchor(pattern: string, places: Places, intent: Intent): AnchoredGlob[] {
  const { root, checkout, userHome } = places;
  const trees = intent === 'restricts' ? [...new Set([root, checkout])] : [root];
  const inTrees = (glob: string): AnchoredGlob[] => trees.map((folder) => ({ folder, glob }));
  const glob = pattern.replace(/\/{2,}/g, '/').replace(/(?<=.)\/$/, '');

  if (isBareName(glob)) return inTrees(`**/${glob}`);
  if (!/^(\/|(~|\.\.)(\/|$))/.test(glob)) return inTrees(glob.replace(/^\.(\/|$)/, ''));

  const path = glob.startsWith('~')
    ? join(userHome, glob.slice(1))
    : join(glob[0] === '/' ? '/' : checkout, glob);
  const inCheckout = below(checkout, path);
  if (inCheckout !== undefined && intent === 'restricts') return inTrees(inCheckout);

  const folder = isInside(userHome, path) ? userHome : '/';
  const anchored = { folder, glob: below(folder, path) ?? '' };
  // In .gitignore `/secrets` means the top of the repository, so a restricting glob covers that reading too.
  const mayMeanTop = intent === 'restricts' && /^\/[^/]/.test(pattern) && folder === '/';
  return mayMeanTop ? [anchored, ...inTrees(anchored.glob)] : [anchored];
}

/** Matches resolved paths. A glob that matches a folder matches everything in it. */
export function pathPattern(pattern: string, places: Places, intent: Intent): (path: string) => boolean {
  const fold = (text: string): string => (intent === 'restricts' ? foldCase(text) : text);
  const tests = anchor(pattern, places, intent).map(({ folder, glob }) => ({
    folder: fold(folder),
    matches: compile(fold(glob)),
  }));
  const root = fold(places.root);
  const holdsAnywhere = intent === 'restricts' && (isBareName(pattern) || pattern.startsWith('**/'));

  return (given) => {
    const path = fold(given);
    return tests.some(({ folder, matches }) => {
      const rest = below(holdsAnywhere && !isInside(root, path) ? '/' : folder, path);
      return rest !== undefined && matches(rest);
    });
  };
}

export function escapeGlob(path: string): string {
  return path.replace(/[\\*?[\]{}]/g, '\\$&');
}

export function foldCase(path: string): string {
  return path.normalize().toLowerCase();
}

/** As in .gitignore, a name with no slash in it matches at any depth. */
function isBareName(pattern: string): boolean {
  return /^[^/]+\/?$/.test(pattern) && !/^(~|\.\.?)\/?$/.test(pattern);
}

function compile(glob: string): (path: string) => boolean {
  const stem = glob.replace(/(^|\/)\*\*$/, '');
  if (stem === '') return () => true;
  // picomatch would read these as a regular expression, but `app/(auth)` is a folder.
  const literal = stem.replace(/\\.|[()|"+!]/gs, (token) => (token.length > 1 ? token : `\\${token}`));
  const { source } = picomatch.makeRe(literal, { dot: true, nonegate: true, fastpaths: false });
  // The match may end where a folder's name does, which takes in all below that folder.
  const expression = new RegExp(source.replace(/\$$/, '(?:/|$)'), 's');
  return (path) => path !== '' && expression.test(path);
}
