import MiniSearch from 'minisearch';

/** A Chinese character, or one word of `camelCase`, `HTTPServer` or `snake_case`. */
const WORD = /\p{sc=Han}|\p{Lu}{2,}(?!\p{Ll})|\p{Lu}?[\p{Ll}\p{M}]{2,}|[\p{Lo}\p{M}]+|\p{N}{3,}/gu;
/** V8 keeps a longer slice as a view of its source, which would hold every indexed file in memory. */
const TERM_LENGTH = 12;
/** Further repeats of a word would barely change a ranking, and they are much of the work of indexing code. */
const REPEATS = 3;

const COMMON = new Set(
  'an and are as at be by do does for from how if in is it of on or that the this to was we what when where which why with'.split(
    ' ',
  ),
);

/** The search terms of a text. `retryDelays` and "retried delay" give the same ones. */
export function termsOf(text: string): string[] {
  const terms: string[] = [];
  const counts = new Map<string, number>();
  for (const word of text.match(WORD) ?? []) {
    const count = counts.get(word) ?? 0;
    if (count === REPEATS) continue;
    counts.set(word, count + 1);
    const lower = word.toLowerCase();
    if (!COMMON.has(lower)) terms.push(stem(lower).slice(0, TERM_LENGTH));
  }
  return terms;
}

export function newIndex(): MiniSearch<{ id: string | number; text: string }> {
  return new MiniSearch({
    fields: ['text'],
    tokenize: termsOf,
    processTerm: (term) => term,
    searchOptions: { tokenize: (query) => [...new Set(termsOf(query))] },
  });
}

function stem(word: string): string {
  return word.replace(/(?<=..)ie[sd]$/, 'y').replace(/(?<=...)(?:ing|ed|es|e|(?<!s)s)$/, '');
}
