// Fuzzy search among a repository's paths. Pure.

const MATCHES_KEPT = 50;

interface Entry {
  path: string;
  key: string;
  /** Where in `key` the last name of the path begins. */
  nameAt: number;
}

export class PathIndex {
  readonly #entries: Entry[];
  /** Every frame asks again, and a longer query can only match less. */
  #last?: { query: string; matching: Entry[]; best: string[] };

  /** The folders that hold `files` are found too, with a slash at their end. */
  constructor(files: string[]) {
    this.#entries = [...foldersOf(files), ...files].map((path) => {
      const key = keyOf(path);
      return { path, key, nameAt: key.lastIndexOf('/', key.length - 2) + 1 };
    });
  }

  /** The paths that hold the characters of `text` in their order, best first. */
  find(text: string): string[] {
    const query = keyOf(text).replace(/^\.\//, '');
    const last = this.#last;
    if (last?.query === query) return last.best;
    const matching: Entry[] = [];
    const best: { path: string; rank: number }[] = [];
    for (const entry of last && query.startsWith(last.query) ? last.matching : this.#entries) {
      if (!holdsInOrder(entry.key, query, 0)) continue;
      matching.push(entry);
      const rank = rankOf(entry, query);
      if (rank >= (best[MATCHES_KEPT - 1]?.rank ?? Infinity)) continue;
      best.splice(best.findLastIndex((other) => other.rank <= rank) + 1, 0, { path: entry.path, rank });
      best.splice(MATCHES_KEPT);
    }
    this.#last = { query, matching, best: best.map(({ path }) => path) };
    return this.#last.best;
  }
}

function foldersOf(files: string[]): Set<string> {
  const folders = new Set<string>();
  for (const file of files) {
    for (let end = file.lastIndexOf('/'); end > 0; end = file.lastIndexOf('/', end - 1)) {
      const folder = file.slice(0, end + 1);
      if (folders.has(folder)) break;
      folders.add(folder);
    }
  }
  return folders;
}

/** A keyboard and a file system may spell the same accented letter differently. */
function keyOf(text: string): string {
  return text.normalize('NFD').toLowerCase();
}

/** Lower is better: by the kind of match, then the depth, then the length. Hidden paths count as a level deeper. */
function rankOf(entry: Entry, query: string): number {
  const { key } = entry;
  let depth = Number(key.startsWith('.'));
  for (let at = key.indexOf('/'); at >= 0 && at < entry.nameAt; at = key.indexOf('/', at + 1)) depth++;
  return kindOfMatch(entry, query) * 1e8 + depth * 1e4 + key.length;
}

function kindOfMatch({ key, nameAt }: Entry, query: string): number {
  if (key === query) return 0;
  if (key.startsWith(query, nameAt) || (query.includes('/') && key.startsWith(query))) return 1;
  if (key.includes(query, nameAt)) return 2;
  if (key.includes(query)) return 3;
  return holdsInOrder(key, query, nameAt) ? 4 : 5;
}

function holdsInOrder(key: string, query: string, from: number): boolean {
  let at = from;
  for (let index = 0; index < query.length; index++) {
    at = key.indexOf(query.charAt(index), at) + 1;
    if (at === 0) return false;
  }
  return true;
}
