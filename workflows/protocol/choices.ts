// The words for answering each kind of request. Every view takes them from here, so that all say the same.
import type { Request, RequestKind } from './status.ts';

export interface Wording {
  /** The labels of the two decisions. */
  allow: string;
  deny: string;
  /** What the log says once one has been taken. */
  done: { allow: string; deny: string };
  /** The decision that a message usually goes with, and what it should hold. Absent if the kind needs none. */
  message?: { decision: 'allow' | 'deny'; holds: string };
}

const APPROVAL: Wording = {
  allow: 'Approve',
  deny: 'Deny',
  done: { allow: 'Approved', deny: 'Denied' },
  message: { decision: 'deny', holds: 'what to do instead' },
};

const RETRY: Wording = {
  allow: 'Try again',
  deny: 'Stop the session',
  done: { allow: 'Tried again', deny: 'Given up' },
  message: { decision: 'allow', holds: 'advice' },
};

const WORDINGS: Record<RequestKind, Wording> = {
  tool: APPROVAL,
  plan: APPROVAL,
  review: APPROVAL,
  question: {
    allow: 'Answer',
    deny: 'Decline',
    done: { allow: 'Answered', deny: 'Declined' },
    message: { decision: 'allow', holds: 'your answer' },
  },
  budget: { allow: 'Renew', deny: 'Stop the session', done: { allow: 'Renewed', deny: 'Not renewed' } },
  stuck: RETRY,
  fault: RETRY,
};

/** The label for allowing with `remember`. The rules that it grants follow it. */
export const ALWAYS_ALLOW = 'Always allow';

/** The label for allowing with `allEdits`, on a request that has `offersAllEdits`. */
export const ALLOW_ALL_EDITS = 'Allow all edits';
/** What that grants. */
export const ALL_EDITS = 'edit(**)';

export function wordingOf({ kind, denial }: Pick<Request, 'kind' | 'denial'>): Wording {
  const wording = WORDINGS[kind];
  return { ...wording, deny: denial ?? wording.deny };
}

/** The `denial` of a campaign's request about its parked units. */
export const SKIP_PARKED = 'Skip them';
