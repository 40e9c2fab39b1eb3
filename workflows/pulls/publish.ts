// Gives the forge the finished work: the push, the pull request or its new body, and the answers to comments.
import { condition } from '@temporalio/workflow';
import type { Files } from '../protocol/activities.ts';
import type { Following, Target } from '../protocol/pulls.ts';
import type { PullRequest, Status } from '../protocol/status.ts';
import { plural } from '../protocol/text.ts';
import { isFlushed } from '../reports/outbox.ts';
import { isSamePull, logPull } from '../reports/pull-requests.ts';
import { openRequest, withdraw } from '../requests/requests.ts';
import { perform } from '../scheduling/perform.ts';
import { note, type Control } from '../state/control.ts';
import { otherPieces } from '../state/following.ts';
import { Held, unlessHeld } from './setbacks.ts';
import { unstack } from './stack.ts';

export const SHARING = 'uncommitted changes';
const ASK_AGAIN_MS = 86_400_000;

export async function publish(control: Control, following: Following, status: () => Status): Promise<void> {
  const { ending, profile, parent, ref } = control;
  const { mark, unanswered } = following;
  // A merge may yet follow, and its answer is not the one to the comments.
  if (unanswered && ending) unanswered.answer ??= { text: ending.result, stored: ending.stored };
  delete control.orders.attached;
  const target = await findTarget(control, following);
  if (!(await push(control, following, target, filesOf(status())))) return;

  const { number, url } = await writePull(control, following, target, status);
  const session = parent && ref.id;
  if (!following.pull)
    showPull(control, following, {
      url,
      number,
      branch: profile.branch,
      state: 'open',
      checks: 'pending',
      session,
    });

  if (unanswered?.answer) {
    const { remarks, answer } = unanswered;
    const what = `answer ${plural(remarks.length, 'comment')} in #${number}`;
    await unlessHeld(perform(control, 'postAnswers', what, { target, number, mark, remarks, answer }));
    following.answered.push(...remarks.map(({ id }) => id));
    delete following.unanswered;
    note(control, `Answered ${plural(remarks.length, 'comment')} in #${number}.`);
  }
  Object.assign(following, { stage: 'watching', nextAt: 0, changedAt: Date.now() });
}

/** Opens the pull request, or brings its body up to date. */
export async function writePull(
  control: Control,
  following: Following,
  target: Target,
  status: () => Status,
): Promise<Pick<PullRequest, 'number' | 'url'>> {
  // The body is made from the log.
  await condition(() => isFlushed(control));
  const { mark, pull, options } = following;
  const finished = {
    ...status(),
    state: 'done' as const,
    result: control.ending?.result ?? '',
    requests: [],
  };
  const input = {
    target,
    mark,
    number: pull?.number,
    draft: options.draft,
    status: finished,
    otherPieces: otherPieces(control),
  };
  const summary = pull ? `describe the change in #${pull.number}` : 'open a pull request';
  const written = await unlessHeld(perform(control, 'writePull', summary, input));
  following.linked = input.otherPieces;
  return written;
}

export async function findTarget(control: Control, following: Following): Promise<Target> {
  const { options } = following;
  return (following.target ??= (
    await unlessHeld(perform(control, 'findTarget', 'find the forge', { options }))
  ).target);
}

export function filesOf({ base = '', checkpoint = '' }: Status): Files {
  return { base, checkpoint };
}

/** Returns whether the remote's branch now has the work, and nothing else. */
async function push(control: Control, following: Following, target: Target, files: Files): Promise<boolean> {
  const { pull, head, sharesUncommitted } = following;
  const input = {
    target,
    seen: head,
    taken: following.merging,
    number: pull?.number,
    below: following.below?.[0]?.number,
    sharesUncommitted,
    ...files,
  };
  const outcome = await unlessHeld(perform(control, 'pushWork', `push ${control.profile.branch}`, input));
  switch (outcome.kind) {
    case 'pushed':
      following.head = outcome.head;
      delete following.merging;
      if (!pull || outcome.head === head) return true;
      note(control, `#${pull.number} is now at ${outcome.head.slice(0, 12)}.`);
      showPull(control, following, { ...pull, checks: 'pending' });
      return true;
    case 'moved':
      takeIn(control, following, outcome.head);
      return false;
    case 'over':
      if (pull) showPull(control, following, { ...pull, state: outcome.state });
      return false;
    case 'unstack':
      await unstack(control, following, target, 'merged');
      return false;
    case 'uncommitted':
      return askToShare(control, following, outcome.paths);
    case 'empty':
      following.stage = 'over';
      note(control, 'No files changed, so no pull request was opened.', 'warning');
      return false;
  }
}

/** What the user had not even committed may be nothing that they would publish, and the report does not list it. */
function askToShare(control: Control, following: Following, paths: string): false {
  following.nextAt = Date.now() + ASK_AGAIN_MS;
  if (control.asked?.topic === SHARING) return false;
  openRequest(control, SHARING, {
    kind: 'review',
    summary: `Push your uncommitted changes too? ${paths}`,
    detail: `The work builds on changes that you had not committed when it began: ${paths}`,
    reason: 'Approving pushes them with the work. Denying opens no pull request.',
    denial: 'Push nothing',
  });
  return false;
}

/** Orders the merge of what others have pushed. The next push follows from there. */
export function takeIn(control: Control, following: Following, commit: string): void {
  const { branch } = control.profile;
  if (following.merging === commit) {
    const reason = `The remote's ${branch} has commits that were not taken in, and Belay overwrites none.\n\`belay log ${control.ref.id}\` says why. They end at ${commit}.`;
    throw new Held({ kind: 'fault', reason });
  }
  control.orders.intake = { incoming: { commit, seen: following.head } };
  following.merging = commit;
}

/** Records the pull request as it now is. One that is no longer open ends the following. */
export function showPull(control: Control, following: Following, pull: PullRequest): void {
  if (isSamePull(following.pull, pull)) return;
  logPull(control, following.pull, pull);
  following.pull = pull;
  following.changedAt = Date.now();
  if (pull.state !== 'open') {
    following.stage = 'over';
    withdraw(control);
  }
}
