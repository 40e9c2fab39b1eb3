// The ways in which each kind of request can be answered.
import type { Request, RequestKind } from '../../workflows/protocol/status.ts';

export interface Answer {
  decision: 'allow' | 'deny';
  message?: string;
  remember?: boolean;
}

export interface Choice extends Answer {
  label: string;
}

const LABELS: Record<Exclude<RequestKind, 'question'>, [allow: string, deny: string]> = {
  tool: ['Allow', 'Deny'],
  plan: ['Carry it out', 'Keep planning'],
  review: ['Accept', 'Send it back'],
  budget: ['Grant as much again', 'Stop the session'],
  stuck: ['Try again', 'Stop the session'],
  fault: ['Try again', 'Stop the session'],
};

/** Yes is always first and no second, so that a habit never grants more than was meant. */
export function choicesOf({ kind, options = [], remember = [], denial }: Request): Choice[] {
  if (kind === 'question') return options.map((label) => ({ label, decision: 'allow', message: label }));
  const [allow, deny] = LABELS[kind];
  const always: Choice = { label: `Always allow ${remember.join(', ')}`, decision: 'allow', remember: true };
  return [
    { label: allow, decision: 'allow' },
    { label: denial ?? deny, decision: 'deny' },
    ...(remember.length > 0 ? [always] : []),
  ];
}

/** What a person means by writing to a session that has this request open. Words never approve an action. */
export function meaningOfWords({ kind }: Request): { decision?: Answer['decision']; hint: string } {
  if (kind === 'question') return { decision: 'allow', hint: 'Type your answer' };
  if (kind === 'stuck' || kind === 'fault')
    return { decision: 'allow', hint: 'Or give advice, and try again' };
  if (kind === 'budget') return { hint: 'Or set a new total: /budget 50' };
  return { decision: 'deny', hint: 'Or say what to do instead' };
}
