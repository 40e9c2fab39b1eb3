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
  const input = { target, number: pull?.number, below: next.number };
  const { commit, base } = await inquire(
    control,
    'retargetPull',
    `follow #${next.number} to its base`,
    input,
  );
  target.base = base;
  // It may have gone into a piece further down, which is then the one to wait for.
  const place = lower.findIndex(({ branch }) => branch === base);
  following.below = place < 0 ? [] : lower.slice(place);
  control.orders.intake = { incoming: { commit, isBase: true, isBaseMerged: true } };
}
