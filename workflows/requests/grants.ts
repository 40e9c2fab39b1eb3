import { TEXT_LIMITS } from '../protocol/status.ts';
import { oneLine } from '../protocol/text.ts';
import { note, type Control } from '../state/control.ts';

/** Every tool call carries the granted rules, so their number and their length are limited. */
const MAX_GRANTS = { rules: 1000, characters: 100_000 };

/** Adds all of the rules or, past the limit, none, and logs that. Returns whether they hold. */
export function grant(control: Control, rules: string[]): boolean {
  const all = [...new Set([...control.grants, ...rules])];
  if (fits(all)) {
    control.grants = all;
    return true;
  }
  const named = oneLine(rules.join(', '), TEXT_LIMITS.preview);
  note(
    control,
    `Not remembered: ${named}. A session holds at most ${MAX_GRANTS.rules} rules, or ${MAX_GRANTS.characters} characters of them. Put wider rules in permissions.allow for the next one.`,
    'warning',
  );
  return false;
}

/** Takes over the rules of a parent or a child, as far as they fit. One that does not is asked about again. */
export function shareGrants(control: Control, rules: string[]): void {
  const known = new Set(control.grants);
  for (const rule of rules) {
    if (!known.has(rule) && fits([...control.grants, rule])) control.grants = [...control.grants, rule];
  }
}

function fits(rules: string[]): boolean {
  return rules.length <= MAX_GRANTS.rules && rules.join('').length <= MAX_GRANTS.characters;
}
