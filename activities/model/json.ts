/**
 * Replaces the lone surrogates, which the APIs refuse, in the output of `JSON.stringify`. That writes whole
 * pairs as they are, so any surrogate that it escapes is a lone one.
 */
export function wellFormedJson(json: string): string {
  return json.replace(/\\\\|\\ud[89a-f][\da-f]{2}/g, (escape) => (escape === '\\\\' ? escape : '\uFFFD'));
}
