// How a message names a file: `@path`, or `@"a path"` as in JSON, and then perhaps lines, as in `@path:10-40`.

/** An `@` within a word, as in an e-mail address, begins no mention. */
const START = /(?<=^|[\s(`"'])@/.source;
const BARE = /[^\s`"',;:()]/.source;
const QUOTED = /[^"\\\p{Cc}]|\\["\\bfnrt]|\\u[\da-f]{4}/u.source;

const MENTION = new RegExp(
  `${START}(?:("(?:${QUOTED}){1,500}")|(${BARE}{1,500}))(?::(\\d+)(?:-(\\d+))?)?`,
  'gu',
);
const UNFINISHED = new RegExp(`${START}(?:"([^"\\n]{0,500})|(${BARE}{0,500}))$`, 'u');
const NEEDS_NO_QUOTES = new RegExp(`^${BARE}+$`, 'u');
const END_OF_SENTENCE = /[.!?]+$/;

export interface Mention {
  text: string;
  path: string;
  offset?: number;
  limit?: number;
}

/** In order, each once. */
export function mentionsIn(words: string): Mention[] {
  const mentions = [...words.matchAll(MENTION)].map(
    ([text, quoted, bare = '', first, last = first]): Mention => {
      const path = quoted ? (JSON.parse(quoted) as string) : bare;
      if (first !== undefined) return { text, path, ...linesBetween(Number(first), Number(last)) };
      if (quoted) return { text, path };
      return { text: text.replace(END_OF_SENTENCE, ''), path: path.replace(END_OF_SENTENCE, '') };
    },
  );
  return [...new Map(mentions.map((mention) => [mention.text, mention])).values()];
}

/** The text that `mentionsIn` reads as this very path. */
export function mentionOf(path: string): string {
  const isPlain = NEEDS_NO_QUOTES.test(path) && !END_OF_SENTENCE.test(path);
  return `@${isPlain ? path : JSON.stringify(path)}`;
}

/** The mention that is being typed at the end of `words`, if one is. */
export function unfinishedMention(words: string): Mention | undefined {
  const [text, quoted, bare = ''] = UNFINISHED.exec(words) ?? [];
  return text === undefined ? undefined : { text, path: quoted ?? bare };
}

function linesBetween(one: number, other: number): Pick<Mention, 'offset' | 'limit'> {
  const [from, to] = [Math.max(1, Math.min(one, other)), Math.max(one, other, 1)];
  return { offset: from, limit: to - from + 1 };
}
