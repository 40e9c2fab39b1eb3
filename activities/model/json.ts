import { messageOf } from '../system/errors.ts';

/**
 * Replaces the lone surrogates, which the APIs refuse, in the output of `JSON.stringify`. That writes whole
 * pairs as they are, so any surrogate that it escapes is a lone one.
 */
export function wellFormedJson(json: string): string {
  return json.replace(/\\\\|\\ud[89a-f][\da-f]{2}/g, (escape) => (escape === '\\\\' ? escape : '\uFFFD'));
}

/** The one field of a call whose input could not be read. It holds the text, as Anthropic's docs advise. */
export const INVALID_JSON = 'INVALID_JSON';

/** A string, which may lack its end, or a comma before a closing bracket. */
const STRING_OR_LAST_COMMA = /"[^"\\]*(?:\\.[^"\\]*)*"?|,(?=\s*[}\]])/gs;

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/**
 * Reads a call's input despite the slips that can mean only one thing: a raw tab or line break in a string, a
 * trailing comma, or an object that was encoded twice. It never closes what was left open.
 */
export function parseLeniently(json: string): object | undefined {
  const value = parseJson(json) ?? parseJson(json.replace(STRING_OR_LAST_COMMA, repair));
  if (typeof value === 'string') return parseLeniently(value);
  return isObject(value) ? value : undefined;
}

/** Why `json` is no input for a call, in the parser's words. */
export function jsonProblem(json: string): string {
  try {
    JSON.parse(json);
    return 'It is not an object';
  } catch (error) {
    return messageOf(error);
  }
}

function repair(token: string): string {
  if (token === ',') return '';
  return token.replace(/\\.|[^ -\uffff]/gs, (found) =>
    found.length > 1 ? found : JSON.stringify(found).slice(1, -1),
  );
}
