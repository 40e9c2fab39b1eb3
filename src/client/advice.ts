/** Where a clause ends. The next one begins with that punctuation. */
const CLAUSE_END = /(?=[,;:.] )/;
const ADVICE = /`belay [a-z]|^. belay [a-z]|(?:^. |pass )--[a-z]/;

/** One of Belay's own messages, without the clauses that name a command or an option to use. */
export function withoutAdvice(message: string): string {
  const [fact = '', ...clauses] = message.split(CLAUSE_END);
  const kept = fact + clauses.filter((clause) => !ADVICE.test(clause)).join('');
  return message.endsWith('.') && !kept.endsWith('.') ? `${kept}.` : kept;
}
