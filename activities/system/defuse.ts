const ZERO_WIDTH_SPACE = '\u200B';

/** A number that is not the start of a word, as in the colour `#12ab34`. */
const NUMBER = '\\d+(?![a-z\\d])';

/** Each matches up to where the space goes. */
const TRIGGER = new RegExp(
  [
    // Within a URL, `@` and `#` mean nothing to a forge.
    '(?<url>https?://[\\w-](?:[\\w.~:/?#@!$&+,;=%-]|\\u200B(?![#!])){0,2000})',
    '(?<![a-z\\d]|[a-z\\d]_|(?:^|[\\s(])`)@(?=[\\w-])',
    `#(?=${NUMBER})`,
    `!(?=${NUMBER})(?<=(?:^|[^a-z\\d]|/[\\w.-]{1,100})!)`,
    `(?<![a-z\\d])gh-(?=${NUMBER})`,
    '^[ \\t]*/(?=[a-z][\\w-]*(?:\\s|$))',
  ].join('|'),
  'gim',
);
/** On any host, since a forge can have any name. `test/unit/issues/12.js` is a file. */
const ISSUE_URL = new RegExp(`/[\\w.-]{1,100}/(?:issues|pulls?|discussions)/(?=${NUMBER}(?!\\.[a-z]))`, 'gi');

const ENTITIES: Record<string, string> = {
  commat: '@',
  num: '#',
  excl: '!',
  sol: '/',
  period: '.',
  colon: ':',
  lowbar: '_',
  UnderBar: '_',
};
const SPELLED = new RegExp(
  `\\\\[!-/:-@[-\`{-~]|&(?:#\\d{1,8}|#[xX][\\da-fA-F]{1,8}|${Object.keys(ENTITIES).join('|')});`,
  'g',
);

/** Puts a zero-width space into each mention, reference and bot command, so that a forge takes it for plain text. */
export function defuse(text: string): string {
  // A commit message is read to the letter, but for the `#` of an entity. A comment is read as Markdown.
  const literal = findTriggers(text.replace(/&#(?=\d{1,8};)/g, '&&'));
  const { decoded, offsets } = decode(text);
  const spelled = decoded === text ? [] : findTriggers(decoded).map((at) => offsets[at] ?? text.length);
  const cuts = [...new Set([0, ...literal, ...spelled])].sort((a, b) => a - b);
  return cuts.map((at, index) => text.slice(at, cuts[index + 1])).join(ZERO_WIDTH_SPACE);
}

function findTriggers(text: string): number[] {
  return [TRIGGER, ISSUE_URL].flatMap((pattern) =>
    Array.from(text.matchAll(pattern), (match) =>
      match.groups?.url ? [] : match.index + match[0].length,
    ).flat(),
  );
}

/** The text without entities and escapes, and where each of its characters starts in the original. */
function decode(text: string): { decoded: string; offsets: number[] } {
  const offsets: number[] = [];
  let next = 0;
  const decoded = text.replace(SPELLED, (spelling, at: number) => {
    while (next <= at) offsets.push(next++);
    next = at + spelling.length;
    // Only a real backtick starts code.
    return characterOf(spelling).replace('`', "'");
  });
  while (next < text.length) offsets.push(next++);
  return { decoded, offsets };
}

function characterOf(spelling: string): string {
  if (spelling.startsWith('\\')) return spelling.slice(1);
  const name = spelling.slice(1, -1);
  return ENTITIES[name] ?? String.fromCharCode(Math.min(Number(name.replace('#', '0')), 0xfffd));
}
