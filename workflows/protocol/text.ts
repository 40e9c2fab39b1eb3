/** Cuts `text` to at most `limit` UTF-16 units, on a whole character, and marks the cut with an ellipsis. */
export function clip(text: string, limit: number): string {
  return text.length <= limit ? text : `${head(text, limit - 1)}…`;
}

/** Keeps about `limit` units from both ends of `text`. `gap` words what stands for the middle. */
export function clipMiddle(text: string, limit: number, gap: (omitted: number) => string): string {
  if (text.length <= limit) return text;
  const start = head(text, Math.ceil(limit / 2));
  const end = tail(text, Math.floor(limit / 2));
  return `${start}\n${gap(text.length - start.length - end.length)}\n${end}`;
}

/** `text` as one line of at most `limit` units, for summaries and tables. */
export function oneLine(text: string, limit: number): string {
  return clip(text.replace(/\s+/g, ' ').trim(), limit);
}

/** Spells out control characters and direction overrides, which could hide or reorder what a person reads. */
export function visible(text: string): string {
  return text.replace(
    /(?![\n\t\u200D])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu,
    (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`,
  );
}

export function capitalize(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** "1 file", "2 files". */
export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

function head(text: string, length: number): string {
  return text.slice(0, length).replace(/[\uD800-\uDBFF]$/, '');
}

function tail(text: string, length: number): string {
  return text.slice(text.length - length).replace(/^[\uDC00-\uDFFF]/, '');
}

/** The first few names, and how many more there are. `unlisted` counts those that `names` lacks. */
export function someOf(names: string[], limit: number, unlisted = 0): string {
  const more = Math.max(0, names.length - limit) + unlisted;
  return names.slice(0, limit).join(', ') + (more > 0 ? ` and ${more} more` : '');
}
