import { usualLineEnd } from './encoding.ts';

/** Where `wanted` starts in `text`, overlapping places included. */
export function placesOf(wanted: string, text: string): number[] {
  const places: number[] = [];
  for (let at = text.indexOf(wanted); at >= 0; at = text.indexOf(wanted, at + 1)) {
    const previous = places.at(-1);
    places.push(at);
    // One overlap shows the ambiguity. Finding them all would take quadratic time on repetitive text.
    if (previous !== undefined && at < previous + wanted.length) break;
  }
  return places;
}

export function overlaps(places: number[], length: number): boolean {
  return places.some((at, i) => at + length > (places[i + 1] ?? Infinity));
}

/** The line, from 1, of each of the ascending `places`. */
export function lineNumbers(places: number[], text: string): number[] {
  let line = 1;
  let end = text.indexOf('\n');
  return places.map((at) => {
    for (; end >= 0 && end < at; end = text.indexOf('\n', end + 1)) line++;
    return line;
  });
}

/**
 * Puts `fresh` for `old` at `places`, all three given with LF line ends, in a text that may have CRLF.
 * A new line end copies the one that it replaces, or else that of the line it splits.
 */
export function replaceAt(text: string, places: number[], old: string, fresh: string): string {
  // What both share is only context, and keeps its own line ends.
  const [head, tail] = sharedEnds(old, fresh);
  const inserted = fresh.slice(head, fresh.length - tail);
  const usual = usualLineEnd(text);
  const realOffset = offsetMapper(text);
  const parts: string[] = [];
  let done = 0;
  let lineEnd = -1;
  for (const place of places) {
    const start = realOffset(place + head);
    const end = realOffset(place + old.length - tail);
    if (lineEnd < start) lineEnd = text.indexOf('\n', start);
    if (lineEnd < 0) lineEnd = Infinity;
    const own = lineEnd === Infinity ? usual : text[lineEnd - 1] === '\r' ? '\r\n' : '\n';
    const replaced = text.slice(start, end).match(/\r?\n/g) ?? [];
    let index = 0;
    parts.push(
      text.slice(done, start),
      inserted.replaceAll('\n', () => replaced[index++] ?? own),
    );
    done = end;
  }
  return parts.join('') + text.slice(done);
}

/** How much two texts share at the start, and then at the end. */
export function sharedEnds<T extends string | string[]>(a: T, b: T): [number, number] {
  const most = Math.min(a.length, b.length);
  let head = 0;
  while (head < most && a[head] === b[head]) head++;
  let tail = 0;
  while (tail < most - head && a.at(-1 - tail) === b.at(-1 - tail)) tail++;
  return [head, tail];
}

/** Turns ascending offsets in the LF form of `text` into offsets in `text`. */
function offsetMapper(text: string): (offset: number) => number {
  let dropped = 0;
  let next = text.indexOf('\r\n');
  return (offset) => {
    for (; next >= 0 && next < offset + dropped; next = text.indexOf('\r\n', next + 2)) dropped++;
    return offset + dropped;
  };
}
