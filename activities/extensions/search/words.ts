import MiniSearch from 'minisearch';

/** A Chinese character, or one word of `camelCase`, `HTTPServer` or `snake_case`. */
const WORD = /\p{sc=Han}|\p{Lu}{2,}(?!\p{Ll})|\p{Lu}?[\p{Ll}\p{M}]{2,}|[\p{Lo}\p{M}]+|\p{N}{3,}/gu;
/** V8 keeps a longer slice as a view of its source, which would hold every indexed file in memory. */
const TERM_LENGTH = 12;

const COMMON = new Set(
  'an and are as at be by do does for from how if in is it of on or that the this to was we what when where which why with'.split(
    ' ',
  ),
);

/** What a text is found by. `retryDelays` and "retried delay" give the same terms. */
export function termsOf(text: string): string[] {
  const terms: string[] = [];
  for (const word of text.match(WORD) ?? []) {
    const lower = word.toLowerCase();
    if (!COMMON.has(lower)) terms.push(stem(lower).slice(0, TERM_LENGTH));
  }
  return terms;
}

export type WordIndex = MiniSearch<{ id: string | number; text: string }>;

export function newIndex(): WordIndex {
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
