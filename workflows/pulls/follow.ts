// What a session or a campaign does once its work is done, if it was asked for a pull request.
import { ActivityFailure } from '@temporalio/workflow';
import { stopChildren } from '../children/children.ts';
import type { Following, Setback } from '../protocol/pulls.ts';
import type { Status } from '../protocol/status.ts';
import { oneLine } from '../protocol/text.ts';
import { openRequest, withdraw } from '../requests/requests.ts';
import { causeOf } from '../scheduling/perform.ts';
import { showing, waitUninterrupted } from '../scheduling/waiting.ts';
import { hasOrders, isPaused, note, type Answer, type Control } from '../state/control.ts';
import { FAILING, takeDecision } from './checks.ts';
import { startPieces, watchPieces } from './pieces.ts';
import { publish, SHARING } from './publish.ts';
import { Held } from './setbacks.ts';
import { watch } from './watch.ts';

const FAULT = 'forge';
const RETRY_MS = { first: 1000, longest: 600_000 };

/** One turn: it does what is due on the forge, or waits once. */
export async function follow(control: Control, following: Following, status: () => Status): Promise<void> {
  delete control.orders.interrupt;
  takeAnswer(control, following);
  if (control.stopping !== undefined) return stopFollowing(control, following);
  if (isPaused(control) || Date.now() < following.nextAt) return rest(control, following);

  const isDue = following.stage === 'due';
  try {
    if (following.options.split) await (isDue ? startPieces : watchPieces)(control, following, status);
    else await (isDue ? publish : watch)(control, following, status);
  } catch (error) {
    if (error instanceof Held) return error.setback && holdBack(control, following, error.setback);
    if (!(error instanceof ActivityFailure)) throw error;
    return holdBack(control, following, { kind: 'fault', reason: causeOf(error).message });
  }
  if (control.asked?.topic === FAULT) withdraw(control);
  if (following.setbacks > 0) note(control, 'Belay gets through to the forge again.');
  following.setbacks = 0;
}

function rest(control: Control, following: Following): Promise<void> {
  const [wasPaused, until] = [isPaused(control), following.nextAt];
  const isWoken = (): boolean =>
    control.stopping !== undefined ||
    hasOrders(control) ||
    ownAnswer(control) !== undefined ||
    isPaused(control) !== wasPaused ||
    following.nextAt !== until;
  const waiting = waitUninterrupted(control, isWoken, wasPaused ? undefined : { until, reason: 'the forge' });
  return following.setbacks > 0
    ? showing(control, { what: 'waiting for the forge', until }, waiting)
    : waiting;
}

function ownAnswer({ asked }: Control): Answer | undefined {
  return [FAULT, FAILING, SHARING].includes(asked?.topic ?? '') ? asked?.answer : undefined;
}

function takeAnswer(control: Control, following: Following): void {
  const [topic, answer] = [control.asked?.topic, ownAnswer(control)];
  if (!answer) return;
  delete control.asked;
  following.nextAt = 0;
  if (topic === FAILING) return takeDecision(following, answer);
  if (topic === SHARING) following.sharesUncommitted = answer.decision === 'allow';
  delete following.merging;
  if (answer.decision === 'deny') control.stopping ??= 'Stopped.';
  else if (answer.message) control.orders.messages.push(answer.message);
}

/** Even a fault is tried again now and then, since its cause may go away with nobody answering. */
function holdBack(control: Control, following: Following, setback: Setback): void {
  const pause = Math.min(RETRY_MS.first * 2 ** following.setbacks++, RETRY_MS.longest);
  if (setback.kind === 'unavailable') {
    following.nextAt = Date.now() + Math.max(pause, setback.retryAfterMs ?? 0);
    if (following.setbacks === 1) note(control, `${oneLine(setback.reason, Infinity)} Belay keeps trying.`);
    return;
  }
  following.nextAt = Date.now() + RETRY_MS.longest;
  if (control.stopping !== undefined || control.asked?.request.detail === setback.reason) return;
  openRequest(control, FAULT, {
    kind: 'fault',
    summary: setback.reason.split('\n', 1)[0] ?? '',
    detail: setback.reason,
    reason: 'If you stop following, the work and the forge stay as they are.',
    denial: 'Stop following',
  });
}

async function stopFollowing(control: Control, following: Following): Promise<void> {
  withdraw(control);
  if (!(await stopChildren(control))) return;
  endFollowing(control, following);
  delete control.stopping;
}

/** Comments that have no answer yet are read again, should the following be taken up. */
export function endFollowing(control: Control, following: Following): void {
  following.stage = 'over';
  delete following.unanswered;
  const id = control.parent?.id ?? control.ref.id;
  note(
    control,
    `Belay no longer follows this work on the forge. \`belay pr ${id}\` takes that up again, for work that is done.`,
  );
}
