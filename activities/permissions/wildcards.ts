/**
 * Matches whole texts against a pattern in which `*` stands for anything, and `\*` for a star.
 * It searches once for each literal piece; a regular expression could backtrack for minutes.
 */
export function wildcard(pattern: string): (text: string) => boolean {
  const [first = '', ...middle] = literalPieces(pattern);
  const last = middle.pop();
  if (last === undefined) return (text) => text === first;

  return (text) => {
    if (!text.startsWith(first)) return false;
    let at = first.length;
    for (const piece of middle) {
      const found = text.indexOf(piece, at);
      if (found < 0) return false;
      at = found + piece.length;
    }
    return text.length - last.length >= at && text.endsWith(last);
  };
}

/** The pattern that matches `text` and nothing else. */
export function escapeWildcards(text: string): string {
  return text.replace(/[\\*]/g, '\\$&');
}

/** Like `wildcard`, but `cmd *` also matches a bare `cmd`, and `cmd:*` is another way to write it. */
export function commandPattern(pattern: string): (command: string) => boolean {
  const stem = /^(.+)[ :]\*$/s.exec(pattern)?.[1];
  const forms = (stem === undefined ? [pattern] : [pattern, stem, `${stem} *`]).map(wildcard);
  return (command) => forms.some((matches) => matches(command));
}

function literalPieces(pattern: string): string[] {
  const pieces: string[] = [];
  let piece = '';
  for (const [token] of pattern.matchAll(/\\[\\*]|./gs)) {
    if (token === '*') pieces.push(piece);
    piece = token === '*' ? '' : piece + token.slice(-1);
  }
  return [...pieces, piece];
}
