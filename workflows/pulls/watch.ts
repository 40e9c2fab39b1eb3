// Looks at an open pull request, and turns what has happened there into orders for the session.
import type { Following, Seen, Target } from '../protocol/pulls.ts';
import type { PullRequest, Status } from '../protocol/status.ts';
import { activity } from '../scheduling/perform.ts';
import { hasOrders, note, type Control } from '../state/control.ts';
import { lacksLinks } from '../state/following.ts';
import { forgetFailure, takeFailure } from './checks.ts';
import { showPull, takeIn, writePull } from './publish.ts';
import { inquire, unlessHeld, unlessStopped } from './setbacks.ts';
import { unstack } from './stack.ts';

/** The time between two looks is this share of the time for which nothing has changed, from one `poll` to ten. */
const QUIET = { share: 0.1, mostPolls: 10 };
/** Pull requests that were opened together must not all be looked at in the same second. */
const JITTER = 0.1;

export async function watch(control: Control, following: Following, status: () => Status): Promise<void> {
  const { target, pull, answered, below } = following;
  if (!target || !pull) return void (following.stage = 'over');
  const input = { of: control.ref, target, number: pull.number, answered, below: below?.[0]?.number };
  const look = activity('lookAtPull', `look at #${pull.number}`, input, {
    heartbeatMs: control.profile.heartbeatMs,
  });
  const seen = await unlessStopped(control, unlessHeld(look));
  await react(control, following, target, pull, seen);
  // Orders lead to an update, which rewrites the body anyway.
  if (seen.state === 'open' && !hasOrders(control) && lacksLinks(control))
    await writePull(control, following, target, status);

  const quietMs = Date.now() - following.changedAt;
  const delay = Math.min(Math.max(quietMs * QUIET.share, seen.pollMs), seen.pollMs * QUIET.mostPolls);
  following.nextAt = Date.now() + Math.round(delay * (1 + Math.random() * JITTER));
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
  if (seen.state === 'merged' && following.below?.some(({ branch }) => branch === seen.base))
    note(control, `#${pull.number} was merged into ${seen.base}, and not into the base branch.`, 'warning');
  if (seen.state !== 'open' || hasOrders(control)) return;
  target.base = seen.base;

  if (!isOurs) {
    const { commit } = await inquire(control, 'fetchHead', 'fetch the branch', { target });
    if (commit && commit !== following.head) takeIn(control, following, commit);
  } else if (seen.below && seen.below !== 'open') await unstack(control, following, target, seen.below);
  else if (seen.mayConflict) await syncIfConflicts(control, following, target, seen);

  if (seen.asked) {
    following.unanswered = { remarks: seen.asked.remarks };
    control.orders.messages.push(seen.asked.message);
    note(control, seen.asked.message);
  }
  if (!isOurs || hasOrders(control)) return;
  if (seen.failedRuns) await takeFailure(control, following, target, seen);
  else forgetFailure(control, following, seen.checks === 'passed');
}

/** Each pair of commits is tried once: a draft may never count as mergeable, and a merge may have been given up. */
async function syncIfConflicts(
  control: Control,
  following: Following,
  target: Target,
  { head, baseCommit }: Seen,
): Promise<void> {
  const isTried = (base?: string): boolean => following.triedMerge === `${head} ${base}`;
  if (isTried(baseCommit)) return;
  const { commit, conflicts } = await inquire(control, 'tryBaseMerge', 'try to merge the base', { target });
  if (conflicts && !isTried(commit)) control.orders.intake = { incoming: { commit, isBase: true } };
  following.triedMerge = `${head} ${commit}`;
}
