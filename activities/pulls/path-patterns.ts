import ignore from 'ignore';

export interface Matcher {
  /** Texts that every matching path contains. */
  literals: string[];
  matches: (path: string) => boolean;
}

const POSIX_CLASSES: Record<string, string> = {
  alnum: 'a-zA-Z\\d',
  alpha: 'a-zA-Z',
  digit: '\\d',
  lower: 'a-z',
  space: '\\s',
  upper: 'A-Z',
  word: '\\w',
  xdigit: 'a-fA-F\\d',
};

export function isRegex(pattern: string): boolean {
  return /^[!^]|\$$|\||\\\\/.test(pattern) || (!/(?:^|\/)\*/.test(pattern) && /[.\])][*+]/.test(pattern));
}

export function isGlob(pattern: string): boolean {
  return !isRegex(pattern) && /^\/|\*|\/$/.test(pattern);
}

/** GitHub has neither negation nor ranges, and its `docs/*` leaves out the folders in `docs`. */
export function globMatcher(pattern: string): Matcher {
  if (pattern.startsWith('!')) return { literals: [], matches: () => false };
  const glob = pattern.replace(/\\.|[[\]]/g, (part) => (part.length > 1 ? part : `\\${part}`));
  const rule = ignore({ ignorecase: false, allowRelativePaths: true });
  rule.add(glob.endsWith('/*') ? [glob, `!${glob}/`] : [glob]);
  return { literals: pattern.split(/\/?\*+\/?|[?\\]|^\/|\/$/), matches: (path) => rule.ignores(path) };
}

/** Gitea takes away one level of backslashes, and anchors the expression without a group around it. */
export function regexMatcher(pattern: string): Matcher {
  const isNegated = pattern.startsWith('!');
  const written = pattern.replace(/\\(.)/g, '$1').replace(/^!?\/?/, '');
  const source = written
    .replace('(?i)', '')
    .replaceAll('(?P<', '(?<')
    .replace(/\[:(\w{1,6}):\]/g, (whole, name: string) => POSIX_CLASSES[name] ?? whole)
    .replace(/\\(?:([pP])([A-Z])|.)/g, (whole, p?: string, name?: string) =>
      p ? `\\${p}{${name}}` : ({ '\\A': '^', '\\z': '$' }[whole] ?? whole),
    );
  const flags = (written.includes('(?i)') ? 'i' : '') + (/\\p\{/i.test(source) ? 'u' : '');
  const regex = new RegExp(`^${source}$`, flags);
  const literals = isNegated || flags ? [] : literalsOf(source);
  return { literals, matches: (path) => regex.test(path) !== isNegated };
}

/** None where the expression is too intricate to be sure. */
function literalsOf(source: string): string[] {
  const flat = source
    .replace(/\\[\Wdsw]/g, '.')
    .replace(/\[[^\]]+\]/g, '.')
    .replace(/\([^()]*\)/g, '.');
  return /[\\|()[\]{]/.test(flat) ? [] : flat.split(/.?[*?]|[.+^$]/);
}

/** Narrows `paths` to those with the literals' rarest three letters, since trying each rule on each path is slow. */
export function indexPaths(paths: string[]): (literals: string[]) => string[] {
  const index = new Map<string, string[]>();
  for (const path of paths) {
    for (const trigram of trigramsOf(path)) {
      const having = index.get(trigram);
      if (!having) index.set(trigram, [path]);
      else if (having.at(-1) !== path) having.push(path);
    }
  }
  return (literals) =>
    literals
      .flatMap(trigramsOf)
      .map((trigram) => index.get(trigram) ?? [])
      .reduce((fewest, having) => (having.length < fewest.length ? having : fewest), paths);
}

function trigramsOf(text: string): string[] {
  const trigrams: string[] = [];
  for (let at = 0; at + 3 <= text.length; at++) trigrams.push(text.slice(at, at + 3));
  return trigrams;
}
