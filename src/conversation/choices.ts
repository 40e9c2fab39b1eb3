// A request's choices as a list to pick from, for the terminal and for editors.
import { ALLOW_ALL_EDITS, ALWAYS_ALLOW, wordingOf } from '../../workflows/protocol/choices.ts';
import type { Request } from '../../workflows/protocol/status.ts';

export interface Answer {
  decision: 'allow' | 'deny';
  message?: string;
  remember?: boolean;
  allEdits?: boolean;
}

export interface Choice extends Answer {
  label: string;
}

/** Allow is always first and deny second, so that a key pressed from habit never grants more than was meant. */
export function choicesOf(request: Request): Choice[] {
  const { kind, options = [], remember = [] } = request;
  if (kind === 'question') return options.map((label) => ({ label, decision: 'allow', message: label }));
  const { allow, deny } = wordingOf(request);
  const always: Choice = {
    label: `${ALWAYS_ALLOW} ${remember.join(', ')}`,
    decision: 'allow',
    remember: true,
  };
  const allEdits: Choice = { label: ALLOW_ALL_EDITS, decision: 'allow', allEdits: true };
  return [
    { label: allow, decision: 'allow' },
    { label: deny, decision: 'deny' },
    ...(remember.length > 0 ? [always] : []),
    ...(request.offersAllEdits ? [allEdits] : []),
  ];
}

/** How a message typed while this request is open answers it, and the hint that says so. It never approves an action. */
export function meaningOfWords(request: Request): { decision?: Answer['decision']; hint: string } {
  const { allow, message } = wordingOf(request);
  if (!message) return { hint: request.kind === 'budget' ? 'Or set a new total: /budget 50' : '' };
  const { decision, holds } = message;
  if (request.kind === 'question') return { decision, hint: `Type ${holds}` };
  return {
    decision,
    hint: decision === 'allow' ? `Or give ${holds}, and ${allow.toLowerCase()}` : `Or say ${holds}`,
  };
}
