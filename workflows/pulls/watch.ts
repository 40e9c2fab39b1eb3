// Looks at an open pull request, and turns what has happened there into orders for the session.
import type { Following, Seen, Target } from '../protocol/pulls.ts';
import type { PullRequest } from '../protocol/status.ts';
import { activity, performAs, type Input } from '../scheduling/perform.ts';
import { hasOrders, note, type Control } from '../state/control.ts';
import { keyOf } from '../state/keys.ts';
import { forgetFailure, takeFailure } from './checks.ts';
import { showPull, takeIn } from './publish.ts';
import { unlessHeld } from './setbacks.ts';

/** The time between two looks is this share of the time for which nothing has changed, from one `poll` to ten. */
const QUIET = { share: 0.1, mostPolls: 10 };
const JITTER = 0.1;

function pollDelay(pollMs: number, quietMs: number): number {
  return Math.min(Math.max(quietMs * QUIET.share, pollMs), pollMs * QUIET.mostPolls);
}

export async function watch(control: Control, following: Following): Promise<void> {
  const { target, pull, answered, below } = following;
  if (!target || !pull) return void (following.stage = 'over');
  const input = { of: control.ref, target, number: pull.number, answered, below: below?.number };
  const { heartbeatMs } = control.profile;
  const seen = await unlessHeld(activity('lookAtPull', `look at #${pull.number}`, input, { heartbeatMs }));
  await react(control, following, target, pull, seen);
  // Pull requests that were opened together must not all be looked at in the same second.
  const delay = pollDelay(seen.pollMs, Date.now() - following.changedAt) * (1 + Math.random() * JITTER);
  following.nextAt = Date.now() + Math.round(delay);
}

async function react(
  control: Control,
  following: Following,
  target: Target,
  pull: PullRequest,
  seen: Seen,
): Promise<void> {
  // Just after a push, a forge may still show the commit before it, with that one's checks.
  const isOurs = seen.head === following.head;
  showPull(control, following, { ...pull, state: seen.state, checks: isOurs ? seen.checks : 'pending' });
  if (seen.state === 'merged' && seen.base === following.below?.branch)
    note(control, `#${pull.number} was merged into ${seen.base}, and not into the base branch.`, 'warning');
  if (seen.state !== 'open' || hasOrders(control)) return;
  target.base = following.below ? target.base : seen.base;

  if (!isOurs) {
    const { commit } = await fetchBranch(control, { target, which: 'head' });
    if (commit && commit !== following.head) takeIn(control, following, commit);
  } else if (seen.below && seen.below !== 'open') await unstack(control, following, target, seen.below);
  else if (seen.mayConflict) await syncIfConflicts(control, following, target);

  if (seen.asked) {
    following.unanswered = { remarks: seen.asked.remarks };
    control.orders.messages.push(seen.asked.message);
    note(control, seen.asked.message);
  }
  if (!isOurs || hasOrders(control)) return;
  if (seen.failedRuns) await takeFailure(control, following, target, seen);
  else forgetFailure(control, following, seen.checks === 'passed');
}

async function syncIfConflicts(control: Control, following: Following, target: Target): Promise<void> {
  const { commit, conflicts } = await fetchBranch(control, { target, which: 'base' });
  if (!commit || !conflicts || commit === following.syncedWith) return;
  following.syncedWith = commit;
  control.orders.intake = { incoming: { commit, isBase: true } };
}

/** The piece below has been merged, perhaps by squash, so this one moves to where that went. */
async function unstack(
  control: Control,
  following: Following,
  target: Target,
  state: 'merged' | 'closed',
): Promise<void> {
  const { below, pull } = following;
  if (state === 'closed') {
    note(control, `#${below?.number}, which this piece needs, was closed without a merge.`, 'warning');
  } else if (below && pull) {
    const retarget = { number: pull.number, like: below.number };
    const { commit, branch } = await fetchBranch(control, { target, which: 'base', retarget });
    target.base = branch;
    if (commit) control.orders.intake = { incoming: { commit, isBase: true, isBaseMerged: true } };
  }
  delete following.below;
}

function fetchBranch(control: Control, input: Omit<Input<'fetchBranch'>, 'session' | 'key'>) {
  const key = keyOf(control, 'fetchBranch', input.which);
  return unlessHeld(performAs(control, key, 'fetchBranch', `fetch the ${input.which}`, input));
}
