const KINDS = new Map<string, RuleKind>([
  ['read', 'read'],
  ['edit', 'edit'],
  ['write', 'edit'],
  ['bash', 'bash'],
  ['unsandboxed', 'unsandboxed'],
  ['fetch', 'fetch'],
]);

const SYNTAX = /^([\w*.-]+)\s*(?:\((.*)\))?$/s;
const MAX_RULE_LENGTH = 4096;

export type RuleKind = 'read' | 'edit' | 'bash' | 'unsandboxed' | 'fetch' | 'tool';

export interface Rule {
  /** As it was written. */
  text: string;
  kind: RuleKind;
  /** Absent when the rule covers everything of its kind. */
  pattern?: string;
}

/**
 * Why `text` is not a rule, or undefined if it is one. If it names a built-in tool, pass that tool's `ruleKind`:
 * such a rule would never match, since built-in tools are decided by what they access and not by name.
 */
export function ruleProblem(text: string, ruleKind?: RuleKind): string | undefined {
  const rule = ruleKind ? `write ${ruleKind} in place of ${toolNamedBy(text)}` : tryParse(text);
  return typeof rule === 'string'
    ? `${JSON.stringify(text.slice(0, 100))} is not a rule: ${rule}`
    : undefined;
}

/** The name that a rule starts with, unless that is a kind of rule such as `read` or `bash`. */
export function toolNamedBy(text: string): string | undefined {
  const name = SYNTAX.exec(text.trim())?.[1];
  return name && !KINDS.has(name.toLowerCase()) ? name : undefined;
}

export function parseRule(text: string): Rule {
  const rule = tryParse(text);
  if (typeof rule === 'string') throw new Error(ruleProblem(text));
  return rule;
}

/** The rule, or what is wrong with it. */
function tryParse(text: string): Rule | string {
  if (text.length > MAX_RULE_LENGTH) return `it is longer than ${MAX_RULE_LENGTH} characters`;
  const [, name, inside] = SYNTAX.exec(text.trim()) ?? [];
  if (!name) return 'write a kind and a pattern, such as bash(npm test *) or read(secrets/**)';

  const kind = KINDS.get(name.toLowerCase());
  if (inside === undefined) return kind ? { text, kind } : { text, kind: 'tool', pattern: name };
  if (!kind) return `only ${[...KINDS.keys()].join(', ')} take a pattern`;

  const pattern = inside.trim();
  if (!pattern) return `the pattern is empty; ${name} alone covers everything of its kind`;
  if (kind === 'fetch') return hostRule(text, pattern.replace(/^domain:/i, ''));
  const isPath = kind === 'read' || kind === 'edit';
  return isPath && pattern.startsWith('!') ? 'a path cannot be negated' : { text, kind, pattern };
}

function hostRule(text: string, pattern: string): Rule | string {
  return /^([\w*.-]+|\[[\da-f:]+\])$/i.test(pattern)
    ? { text, kind: 'fetch', pattern }
    : 'name a host such as example.com or *.example.com, with no scheme, port or path';
}
