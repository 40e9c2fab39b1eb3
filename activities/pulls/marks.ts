// Belay knows its own text by a mark, since the token's owner may be the very person who comments.
import { sha256 } from '../system/hash.ts';

const AT_THE_END = /(^|\n)<!-- belay:\w+ -->\s*$/;

/** Nobody can tell one mark from another, so nobody can post one first. */
export function markOf(secret: string, subject: string): string {
  return sha256(`${secret} ${subject}`).slice(0, 20);
}

export function withMark(text: string, mark: string): string {
  return `${text}\n\n<!-- belay:${mark} -->`;
}

export function isBelays(body: string): boolean {
  return AT_THE_END.test(body.slice(-100));
}
