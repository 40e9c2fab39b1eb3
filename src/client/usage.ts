import { Ledger } from '../../activities/store/ledger.ts';
import { listRecords } from '../../activities/store/sessions.ts';
import type { Store } from '../../activities/store/store.ts';

export interface UsageRow {
  /** In local time, as 2026-12-25. */
  day: string;
  repo: string;
  model: string;
  calls: number;
  tokens: number;
  /** Null when the model has no known price. */
  usd: number | null;
}

/** Spend by day, repository and model, oldest first. Children and abandoned attempts count. */
export async function usage(store: Store): Promise<UsageRow[]> {
  const ledger = new Ledger(store);
  const totals = new Map<string, UsageRow>();
  for (const { ref, profile } of await listRecords(store)) {
    if (ref.ancestors.length > 0) continue;
    for (const { time, model, tokens, usd } of await ledger.rows(ref.uuid)) {
      const group = { day: localDay(new Date(time)), repo: profile.repo, model };
      const key = JSON.stringify(group);
      const sum = totals.get(key) ?? { ...group, calls: 0, tokens: 0, usd: 0 };
      const priced = sum.usd === null || usd === null ? null : sum.usd + usd;
      totals.set(key, { ...sum, calls: sum.calls + 1, tokens: sum.tokens + tokens, usd: priced });
    }
  }
  return [...totals].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, row]) => row);
}

function localDay(time: Date): string {
  return new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}
