/** With the punctuation before it. None ends within code or a quotation, such as `eslint . --quiet`. */
const CLAUSE = /(?:[,;:.] )?(?:`[^`]*`|"[^"]*"|(?![,;:.] )[^])*/g;
const ADVICE = /`belay [a-z]|^. belay [a-z]|(?:^. |pass )--[a-z]/;

/** One of Belay's own messages, without the clauses that name a command or an option to use. */
export function withoutAdvice(message: string): string {
  const [fact = '', ...clauses] = message.match(CLAUSE) ?? [];
  const kept = fact + clauses.filter((clause) => !ADVICE.test(clause)).join('');
  return message.endsWith('.') && !kept.endsWith('.') ? `${kept}.` : kept;
}
