import { ALL_EDITS } from '../../workflows/protocol/choices.ts';
import { type Intent, pathPattern } from './globs.ts';
import type { Policy } from './policy.ts';
import { type Rule, type RuleKind, parseRule } from './rule.ts';
import { commandPattern, wildcard } from './wildcards.ts';

export interface Matcher {
  /** The rule or glob as it was written. */
  text: string;
  matches(subject: string): boolean;
}

type CompiledRule = Rule & Matcher;

/** A policy's rules and globs, ready to match. */
export interface Rulebook {
  deny: CompiledRule[];
  ask: CompiledRule[];
  /** Remembered rules too. */
  allow: CompiledRule[];
  protect: Matcher[];
  unreadable: Matcher[];
}

const compiled = new WeakMap<Policy, Rulebook>();

export function rulebook(policy: Policy): Rulebook {
  const book = compiled.get(policy) ?? compile(policy);
  compiled.set(policy, book);
  return book;
}

/** The rules of these kinds that match any of the subjects. */
export function matching(rules: CompiledRule[], kinds: RuleKind[], subjects: string[]): CompiledRule[] {
  return rules.filter((rule) => kinds.includes(rule.kind) && subjects.some((one) => rule.matches(one)));
}

function compile(policy: Policy): Rulebook {
  const rules = (texts: readonly string[], intent: Intent): CompiledRule[] =>
    texts.map(parseRule).map((rule) => ({ ...rule, matches: matcher(rule, policy, intent) }));
  const globs = (texts: readonly string[]): Matcher[] =>
    texts.map((text) => ({ text, matches: pathPattern(text.trim(), policy, 'restricts') }));

  return {
    deny: rules(policy.rules.deny, 'restricts'),
    ask: rules(policy.rules.ask, 'restricts'),
    allow: rules([...policy.rules.allow, ...grantedRules(policy)], 'permits'),
    protect: globs(policy.protect),
    unreadable: globs(policy.unreadable),
  };
}

/**
 * The grants that count as `allow` rules. That of all edits does not, or it would cover a command's redirections,
 * which can reach a protected path. And in plan mode no earlier answer lets a file be changed.
 */
function grantedRules({ remembered, mode }: Policy): string[] {
  return remembered.filter((rule) =>
    mode === 'plan' ? ['read', 'fetch'].includes(parseRule(rule).kind) : rule !== ALL_EDITS,
  );
}

function matcher({ kind, pattern }: Rule, policy: Policy, intent: Intent): Matcher['matches'] {
  if (pattern === undefined) return () => true;
  switch (kind) {
    case 'read':
    case 'edit':
      return pathPattern(pattern, policy, intent);
    case 'bash':
    case 'unsandboxed':
      // A doubled or no-break space must not switch a `deny` rule off.
      return commandPattern(intent === 'restricts' ? pattern.replace(/\s+/g, ' ') : pattern);
    case 'fetch':
      return wildcard(pattern.toLowerCase().replace(/\.$/, ''));
    case 'tool': {
      const name = pattern.toLowerCase();
      const namesServer = /^mcp__(?!.*__)/.test(name);
      const matches = wildcard(namesServer ? `${name}__*` : name);
      return (tool) => matches(tool.toLowerCase());
    }
  }
}
