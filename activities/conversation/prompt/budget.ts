import type { Allowance, Spending } from '../../../workflows/protocol/activities.ts';
import { formatAmount, LIMITS, type Limit, type Used } from '../../../workflows/protocol/budget.ts';
import type { Budget } from '../../../workflows/protocol/options.ts';
import type { Spec } from '../../session/spec.ts';

/** What is left of each limit. A child has the smaller of its own and the root session's. */
export function describeBudget({ models }: Spec, allowance: Allowance, spending: Spending): string {
  const { shared, own, minutesUsed: minutes = 0 } = allowance;
  // A child knows only its own time, so it cannot tell what is left of the root's.
  const budgets: [Budget, Used][] = own
    ? [
        [own, { ...spending.own, minutes }],
        [{ ...shared, minutes: undefined }, spending.shared],
      ]
    : [[shared, { ...spending.shared, minutes }]];
  const leftOf = (limit: Limit): number =>
    Math.min(...budgets.map(([budget, used]) => (budget[limit] ?? Infinity) - (used[limit] ?? 0)));
  const amounts = LIMITS.filter((limit) => leftOf(limit) < Infinity)
    .filter((limit) => limit !== 'usd' || models.main.prices)
    .map((limit) => formatAmount(limit, Math.max(0, leftOf(limit))));
  return `Budget left${own ? ', which other agents may draw on too' : ''}: ${amounts.join(', ') || 'no limit'}.`;
}

/** Differs between two allowances when a limit does. */
export function limitsOf({ shared, own }: Allowance): string {
  return LIMITS.flatMap((limit) => [shared[limit], own?.[limit]]).join();
}
