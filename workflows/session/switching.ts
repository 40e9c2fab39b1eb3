// Going on with the fallback model, and coming back from it.

import { launchOf, type Launch, type Profile } from '../protocol/session.ts';
import { note } from '../state/control.ts';
import type { Fault } from './recovery.ts';
import type { Session } from './state.ts';

/** How long an overload is waited out before the fallback takes over, and how long that then works. */
const PATIENCE_MS = 60_000;
const STAND_IN_MS = 30 * 60_000;

const OVERLOADS: Fault[] = ['outage', 'rate-limit'];

/**
 * Hands the session to its fallback model, if it has one and this fault calls for it. `waitedMs` includes the
 * wait that would come next. A model that has refused a conversation keeps refusing it, so it does not get it back.
 */
export function fallBack(state: Session, fault: Fault, waitedMs: number, cause: string): boolean {
  const { model, fallbackModel } = state.profile;
  const isDue = fault === 'refusal' || (OVERLOADS.includes(fault) && waitedMs > PATIENCE_MS);
  if (!fallbackModel || state.at.fallback || !isDue) return false;
  state.at.fallback = fault === 'refusal' ? {} : { until: Date.now() + STAND_IN_MS };
  state.breakers = {};
  const what = fault === 'refusal' ? `${model} refused to go on` : `${model} is overloaded or out of reach`;
  const how = fault === 'refusal' ? 'takes over' : `stands in for ${STAND_IN_MS / 60_000} min`;
  note(state, `${what}, so ${fallbackModel} ${how}. ${cause}`.trim(), 'warning');
  return true;
}

export function endFallbackIfDue(state: Session): void {
  if (Date.now() < (state.at.fallback?.until ?? Infinity)) return;
  delete state.at.fallback;
  state.breakers = {};
  note(state, `Trying ${state.profile.model} again.`);
}

/** A subagent with the same model need not find out for itself that it is failing. */
export function subagentLaunch({ at, profile }: Session, child: Profile): Launch {
  return { ...launchOf(child), fallback: child.model === profile.model ? at.fallback : undefined };
}
