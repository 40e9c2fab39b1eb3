const KINDS = new Map<string, RuleKind>([
  ['read', 'read'],
  ['edit', 'edit'],
  ['write', 'edit'],
  ['bash', 'bash'],
  ['unsandboxed', 'unsandboxed'],
  ['fetch', 'fetch'],
]);

/** Tools that no rule names, so that a rule with their name would do nothing in silence. */
const COVERED_BY = new Map([
  ['grep', 'read'],
  ['glob', 'read'],
  ['search', 'read'],
  ['ast_grep', 'read'],
  ['multiedit', 'edit'],
  ['webfetch', 'fetch'],
]);

const MAX_RULE_LENGTH = 4096;

export type RuleKind = 'read' | 'edit' | 'bash' | 'unsandboxed' | 'fetch' | 'tool';

export interface Rule {
  /** As it was written. */
  text: string;
  kind: RuleKind;
  /** Absent when the rule covers everything of its kind. */
  pattern?: string;
}

/** Why `text` is not a rule, or undefined if it is one. */
export function ruleProblem(text: string): string | undefined {
  const rule = read(text);
  return typeof rule === 'string'
    ? `${JSON.stringify(text.slice(0, 100))} is not a rule: ${rule}`
    : undefined;
}

export function parseRule(text: string): Rule {
  const rule = read(text);
  if (typeof rule === 'string') throw new Error(ruleProblem(text));
  return rule;
}

function read(text: string): Rule | string {
  if (text.length > MAX_RULE_LENGTH) return `it is longer than ${MAX_RULE_LENGTH} characters`;
  const [, name, inside] = /^([\w*.-]+)\s*(?:\((.*)\))?$/s.exec(text.trim()) ?? [];
  if (!name) return 'write a kind and a pattern, such as bash(npm test *) or read(secrets/**)';

  const instead = COVERED_BY.get(name.toLowerCase());
  if (instead) return `write ${instead} in place of ${name}`;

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
