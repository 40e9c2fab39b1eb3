// A piece that is stacked on others moves on as they are merged.
import type { Following, Target } from '../protocol/pulls.ts';
import { note, type Control } from '../state/control.ts';
import { inquire } from './setbacks.ts';

/** The piece below has been merged, perhaps by squash, so this one follows it to where it went. */
export async function unstack(
  control: Control,
  following: Following,
  target: Target,
  state: 'merged' | 'closed',
): Promise<void> {
  const { below: [next, ...lower] = [], pull } = following;
  if (!next) return;
  if (state === 'closed') {
    note(control, `#${next.number}, which this piece needs, was closed without a merge.`, 'warning');
    following.below = [];
    return;
  }
  const retarget = { number: pull?.number, like: next.number };
  const summary = `follow #${next.number} to its base`;
  const { commit, branch } = await inquire(control, 'fetchBranch', summary, {
    target,
    which: 'base',
    retarget,
  });
  target.base = branch;
  // It may have gone into a piece further down, which is then the one to wait for.
  const place = lower.findIndex((one) => one.branch === branch);
  following.below = place < 0 ? [] : lower.slice(place);
  if (commit) control.orders.intake = { incoming: { commit, isBase: true, isBaseMerged: true } };
}
