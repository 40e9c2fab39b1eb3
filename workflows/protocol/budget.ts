import type { Budget } from './options.ts';
import { plural } from './text.ts';

/** What the ledger holds for a session and its children. */
export interface Spent {
  /** Dollars, for the calls whose price is known. */
  usd: number;
  /** Whether any call went to a model with no known price. */
  unpriced: boolean;
  tokens: number;
  steps: number;
}

export const NOTHING_SPENT: Spent = { usd: 0, unpriced: false, tokens: 0, steps: 0 };

export type Limit = keyof Budget;
export type Used = Partial<Record<Limit, number>>;

export const LIMITS: readonly Limit[] = ['usd', 'tokens', 'steps', 'minutes'];

/** The limits of which at least `share` is used up. */
export function reached(budget: Budget, used: Used, share = 1): Limit[] {
  return LIMITS.filter((limit) => (used[limit] ?? -Infinity) >= (budget[limit] ?? Infinity) * share);
}

/** "$0.42", "81,234 tokens", "12 steps". */
export function formatAmount(limit: Limit, amount: number): string {
  switch (limit) {
    case 'usd':
      return `$${amount.toFixed(amount > 0 && amount < 0.01 ? 4 : 2)}`;
    case 'tokens':
      return `${String(amount).replace(/\B(?=(\d{3})+$)/g, ',')} tokens`;
    case 'steps':
      return plural(amount, 'step');
    case 'minutes':
      return plural(Number(amount.toFixed(2)), 'minute');
  }
}

/** "$20.00, 50 steps". */
export function formatBudget(budget: Budget): string {
  const limits = LIMITS.flatMap((limit) =>
    budget[limit] === undefined ? [] : formatAmount(limit, budget[limit]),
  );
  return limits.join(', ') || 'none';
}

/** "$0.42, 81,234 tokens". An unknown price is never shown as $0. */
export function formatSpend({ usd, tokens }: { usd: number | null; tokens: number }): string {
  return `${usd === null ? 'price unknown' : formatAmount('usd', usd)}, ${formatAmount('tokens', tokens)}`;
}
