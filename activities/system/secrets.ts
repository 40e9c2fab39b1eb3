export const MASK = '[secret]';

const SHORTEST_MASKED = 8;
const COMMON_VALUE =
  /^(password|postgres|changeme|localhost|disabled|required|undefined|development|production)$/i;

/** Masking a value such as `true`, or the plain word that is a local server's key, would garble output and hide nothing. */
export function isWorthMasking(value: string): boolean {
  return value.length >= SHORTEST_MASKED && !COMMON_VALUE.test(value);
}

/** Replaces every occurrence of each secret. Secrets that overlap become one mask, so no part is left. */
export function maskSecrets(text: string, secrets: readonly string[]): string {
  const spans: [start: number, end: number][] = [];
  for (const secret of secrets.filter(isWorthMasking)) {
    for (let at = text.indexOf(secret); at >= 0; at = text.indexOf(secret, at + 1)) {
      spans.push([at, at + secret.length]);
    }
  }

  let masked = '';
  let copied = 0;
  for (const [start, end] of spans.sort(([a], [b]) => a - b)) {
    if (start >= copied) masked += text.slice(copied, start) + MASK;
    copied = Math.max(copied, end);
  }
  return masked + text.slice(copied);
}
