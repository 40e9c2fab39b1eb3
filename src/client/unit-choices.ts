// What a campaign would accept, so that a view offers nothing that is bound to be refused. The campaign itself
// decides, in `workflows/campaign/choices.ts`. This is pure, so that the web page can share it.
import { SKIP_PARKED } from '../../workflows/protocol/choices.ts';
import { type Status, isInPieces } from '../../workflows/protocol/status.ts';
import type { Unit } from './units.ts';

type Facts = Pick<Unit, 'state' | 'solo'>;

/** A campaign forgets a task that works alone once that has landed or was skipped. */
export function canRetry({ state, solo }: Facts): boolean {
  return state === 'parked' || (!solo && (state === 'skipped' || state === 'landed'));
}

/** One that is landing has usually landed by the time the campaign gets to the order. */
export function canSkip({ state }: Facts): boolean {
  return state === 'pending' || state === 'running' || state === 'waiting' || state === 'parked';
}

/** Why the campaign takes no retry or skip now, if it does not. */
export function choiceProblem(status: Status): string | undefined {
  if (isInPieces(status)) return 'The work is split into pull requests, so its units can no longer change.';
  const isBlocked = status.requests.some(
    (request) =>
      request.session === status.id &&
      (request.kind === 'fault' || (request.kind === 'stuck' && request.denial !== SKIP_PARKED)),
  );
  return isBlocked ? "To retry or skip units, first answer the campaign's open request." : undefined;
}

/** Units and subagents have their parent's settings. A piece of a campaign follows a pull request, and has its own. */
export function canConfigure(status: Status): boolean {
  return status.parent ? status.following === true : !isInPieces(status);
}
