import type { Policy } from './policy.ts';
import { type RuleKind, ruleProblem } from './rule.ts';
import { matching, rulebook } from './rulebook.ts';

export interface Decision {
  verdict: 'allow' | 'ask' | 'deny';
  /** A sentence for the request, the log and, after a denial, the model. */
  reason: string;
  /** The narrow rules that `--remember` would grant. Empty unless the verdict is `ask`. */
  remember: string[];
  /** Set if a grant of all edits would have allowed the call. */
  offersAllEdits?: true;
}

export function allow(reason: string): Decision {
  return { verdict: 'allow', reason, remember: [] };
}

export function deny(reason: string): Decision {
  return { verdict: 'deny', reason, remember: [] };
}

/** Asks, unless a person has granted this very thing for the session already. */
export function ask(reason: string, grant: string | undefined, policy: Policy): Decision {
  if (grant === undefined || ruleProblem(grant)) return { verdict: 'ask', reason, remember: [] };
  if (policy.remembered.includes(grant)) return allow(`${grant} was allowed for this session.`);
  return { verdict: 'ask', reason, remember: [grant] };
}

/** Like `ask`, but denies in plan mode. */
export function askUnlessPlanning(reason: string, grant: string | undefined, policy: Policy): Decision {
  if (policy.mode !== 'plan') return ask(reason, grant, policy);
  return deny(`${reason} In plan mode that is refused without asking.`);
}

/** What the `deny` and `ask` rules say of one subject, if anything. */
export function restriction(
  kind: RuleKind,
  subject: string,
  grant: string | undefined,
  policy: Policy,
): Decision | undefined {
  const book = rulebook(policy);
  const [denying] = matching(book.deny, [kind], [subject]);
  if (denying) return deny(`The rule ${denying.text} denies ${subject}.`);
  const [asking] = matching(book.ask, [kind], [subject]);
  return asking && askUnlessPlanning(`The rule ${asking.text} asks first.`, grant, policy);
}

/** What the `allow` rules say of any of the subjects, if anything. */
export function permission(kinds: RuleKind[], subjects: string[], policy: Policy): Decision | undefined {
  const [rule] = matching(rulebook(policy).allow, kinds, subjects);
  return rule && allow(`The rule ${rule.text} allows it.`);
}

const MAX_REASONS = 3;

/** Every part of a call must pass, so the strictest decision stands. */
export function strictest(decisions: Decision[]): Decision {
  for (const verdict of ['deny', 'ask', 'allow'] as const) {
    const alike = decisions.filter((decision) => decision.verdict === verdict);
    if (alike.length === 0) continue;
    const reasons = [...new Set(alike.map(({ reason }) => reason))].slice(0, MAX_REASONS);
    return {
      verdict,
      reason: reasons.join(' '),
      remember: [...new Set(alike.flatMap((one) => one.remember))],
      offersAllEdits: alike.every((one) => one.offersAllEdits) || undefined,
    };
  }
  return allow('It needs no permission.');
}
