import type { NoAnswer } from '../protocol/activities.ts';
import { TEXT_LIMITS } from '../protocol/status.ts';
import { clip } from '../protocol/text.ts';
import { emit, note } from '../state/control.ts';
import { labelOf, recover, type Fault } from './recovery.ts';
import { BEGIN, tellModel, type Phase, type Session } from './state.ts';
import { fallBack } from './switching.ts';

/** Applies the remedy for a fault, and returns the phase that carries it out. */
export function applyRemedy(state: Session, fault: Fault, cause = '', retryAfterMs?: number): Phase {
  const { remedy, breaker } = recover(fault, state.breakers[fault], Date.now(), retryAfterMs);
  const label = labelOf(fault);
  const detail = clip(cause, TEXT_LIMITS.preview);
  if (fallBack(state, fault, breaker.waitedMs, detail)) return BEGIN;
  state.breakers[fault] = breaker;
  switch (remedy.kind) {
    case 'compact':
      return { kind: 'compact', needed: true };
    case 'restart':
      return { kind: 'model', restart: true };
    case 'tell':
      if (fault === 'refusal') note(state, `The model refused to go on. ${detail}`.trim(), 'warning');
      tellModel(state, remedy.text);
      return BEGIN;
    case 'retry':
      if (remedy.delayMs > 0) {
        // The jitter keeps sessions that failed together from coming back together.
        const until = Date.now() + Math.round(remedy.delayMs * (1 + Math.random() / 10));
        state.backoff = { reason: label, until };
        emit(state, { type: 'retry', reason: label, detail, until: new Date(until).toISOString() });
      }
      return BEGIN;
    case 'park': {
      if (remedy.tried) emit(state, { type: 'breaker', fault, tries: breaker.tries - 1 });
      state.breakers = {};
      const tried = remedy.tried ? `Belay ${remedy.tried}.` : 'Trying again unchanged would not help.';
      const tip = `To go on with another model: belay send ${state.ref.id} "Go on" --model NAME`;
      state.blocker = {
        kind: 'fault',
        summary: label.charAt(0).toUpperCase() + label.slice(1),
        detail: `${detail}\n\n${tried}`.trim(),
        tip: state.parent ? undefined : tip,
      };
      return BEGIN;
    }
  }
}

/** A spent budget and an interrupt need nothing here: the start of the next step handles them. */
export function recoverFromNoAnswer(state: Session, outcome: NoAnswer): Phase {
  if (outcome.kind !== 'fault') return BEGIN;
  const { fault } = outcome;
  return applyRemedy(state, fault.class, fault.message, fault.retryAfterMs);
}
