import { uuid4 } from '@temporalio/workflow';
import type { PullOptions } from '../protocol/options.ts';
import type { Following } from '../protocol/pulls.ts';
import type { PullRequest } from '../protocol/status.ts';
import type { Control } from './control.ts';

/** An open pull request is taken up again as it is. After one that was merged or closed, the next is a new one. */
export function newFollowing(options: PullOptions, earlier?: Following): Following {
  const due = { stage: 'due', nextAt: 0, changedAt: Date.now(), setbacks: 0 } as const;
  if (earlier?.pull?.state === 'open') return { ...earlier, ...due };
  if (earlier?.division?.pieces) {
    const pieces = earlier.division.pieces.map((piece) => ({ ...piece, isStarted: false }));
    return { ...earlier, ...due, division: { ...earlier.division, pieces } };
  }
  return { options, mark: uuid4(), answered: [], head: earlier?.head, ...due };
}

export function takePullOrder(control: Control): void {
  const { orders, following } = control;
  if (orders.pr) control.following = newFollowing(orders.pr, following);
  delete orders.pr;
}

/** The session is about to work again, so the forge will need what comes of that. */
export function expectUpdate({ following }: Pick<Control, 'following'>): void {
  if (following?.stage === 'watching') Object.assign(following, { stage: 'due', nextAt: 0 });
}

/** A session that has failed or was stopped keeps what it knows, but follows nothing until it is done again. */
export function isFollowing({ following, ended, ending }: Control): boolean {
  return following !== undefined && following.stage !== 'over' && (!ended || ending?.state === 'done');
}

export function pullRequestsOf({ following, children }: Control): PullRequest[] {
  const ofPieces = Object.values(children).flatMap(({ news }) => news.pullRequest ?? []);
  return following?.pull ? [following.pull, ...ofPieces] : ofPieces;
}

/** Whether sessions of their own follow the pieces of this campaign's work. */
export function hasPieces(control: Control): boolean {
  return isFollowing(control) && control.following?.division?.pieces !== undefined;
}
