// A check that fails on the forge goes to the agent, and then to a person.
import type { Failing, Following, Seen, Target } from '../protocol/pulls.ts';
import { plural, someOf } from '../protocol/text.ts';
import { openRequest, withdraw } from '../requests/requests.ts';
import { note, type Answer, type Control } from '../state/control.ts';
import { inquire } from './setbacks.ts';

export const FAILING = 'failing checks';

/** Tries at one failure, and at ever new ones. */
const MAX_ROUNDS = { same: 2, total: 6 };
const CHECKS_NAMED = 3;

export async function takeFailure(
  control: Control,
  following: Following,
  target: Target,
  { head, failedRuns: runs = '' }: Seen,
): Promise<void> {
  const earlier = following.failing;
  const isAsking = control.asked?.topic === FAILING;
  if (earlier?.runs === runs && (earlier.isWaived || isAsking)) return;
  const { names, stored, preview, fingerprint } = await inquire(
    control,
    'readFailures',
    'read the failed checks',
    { target, head },
  );
  // They are being run again.
  if (names.length === 0) return;
  const isSame = earlier?.fingerprint === fingerprint;
  const failing: Failing = isSame
    ? { ...earlier, runs }
    : { runs, fingerprint, rounds: 0, total: earlier?.total ?? 0, advice: earlier?.advice };
  following.failing = failing;
  if (failing.isWaived || (isSame && isAsking)) return;

  const checks = `${names.length > 1 ? 'checks' : 'check'} ${someOf(names, CHECKS_NAMED)}`;
  if (failing.rounds >= MAX_ROUNDS.same || failing.total >= MAX_ROUNDS.total) {
    const tries = plural(failing.rounds >= MAX_ROUNDS.same ? failing.rounds : failing.total, 'round');
    return void openRequest(control, FAILING, {
      kind: 'stuck',
      summary: `After ${tries}, #${following.pull?.number} is still red: ${checks}`,
      detail: preview,
      reason: 'If you try again, the agent gets your message as advice.',
      denial: 'Leave it',
    });
  }
  const again = failing.rounds > 0 && 'It fails in the same way as before your last try.';
  const task = [
    `Fix the failing ${checks}`,
    "The pull request's CI is red. Fix the cause, not the check. If your change is not the cause, change nothing and say so.",
    again,
    failing.advice,
  ];
  control.orders.messages.push(task.filter(Boolean).join('\n\n'));
  control.orders.attached = { text: 'This is what the forge has of the failure:', stored };
  note(control, `The failing ${checks} of #${following.pull?.number} goes to the agent.`);
  failing.rounds++;
  failing.total++;
  delete failing.advice;
}

/** Rounds are counted until the checks have passed: between two failures they are always pending. */
export function forgetFailure(control: Control, following: Following, hasPassed: boolean): void {
  if (control.asked?.topic === FAILING) withdraw(control);
  if (hasPassed) delete following.failing;
}

export function takeDecision({ failing }: Following, { decision, message }: Answer): void {
  if (!failing) return;
  if (decision === 'deny') failing.isWaived = true;
  else Object.assign(failing, { rounds: 0, total: 0, advice: message });
}
