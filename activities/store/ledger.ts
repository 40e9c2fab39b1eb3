import { LRUCache } from 'lru-cache';
import type { Spending } from '../../workflows/protocol/activities.ts';
import { NOTHING_SPENT, type Spent } from '../../workflows/protocol/budget.ts';
import type { SessionRef } from '../../workflows/protocol/session.ts';
import type { Purpose, Usage } from '../model/types.ts';
import { pages, type Cursor, type Store } from './store.ts';

export const LEDGER = 'ledger';

/** One model attempt. It is written when the stream starts and again as it grows; the last one counts. */
export interface LedgerRow {
  attempt: string;
  /** The uuids from the root session down to the one that made the call. */
  sessions: string[];
  time: string;
  model: string;
  purpose: Purpose | 'embedding';
  usage: Usage;
  tokens: number;
  usd: number | null;
  /** Whether the attempt gave a reply that counts as a step. */
  step: boolean;
  final: boolean;
}

interface Tally {
  cursor: Cursor;
  totals: Map<string, Spent>;
  /** Rows that a later one may replace. */
  open: Map<string, LedgerRow>;
  reading: Promise<void>;
}

/** One log of spend for each root session. Totals are kept up as it grows, so a check costs the same at any length. */
export class Ledger {
  private readonly tallies = new LRUCache<string, Tally>({ max: 500 });

  constructor(private readonly store: Store) {}

  record(session: SessionRef, row: Omit<LedgerRow, 'sessions' | 'time'>): Promise<void> {
    const sessions = [...session.ancestors, session.uuid];
    const rows = [{ ...row, sessions, time: new Date().toISOString() }];
    return this.store.append<LedgerRow>(LEDGER, rootOf(session), rows, { sync: row.final });
  }

  async spending(session: SessionRef): Promise<Spending> {
    const root = rootOf(session);
    const tally = this.tallies.get(root) ?? newTally();
    this.tallies.set(root, tally);
    const catchUp = async (): Promise<void> => {
      for await (const { items, cursor } of pages<LedgerRow>(this.store, LEDGER, root, tally.cursor)) {
        for (const row of items) count(tally, row);
        tally.cursor = cursor;
      }
    };
    await (tally.reading = tally.reading.then(catchUp, catchUp));
    return {
      own: tally.totals.get(session.uuid) ?? NOTHING_SPENT,
      shared: tally.totals.get(root) ?? NOTHING_SPENT,
    };
  }

  /** The last row of each attempt made under a root session. */
  async rows(root: string): Promise<LedgerRow[]> {
    const rows = new Map<string, LedgerRow>();
    for await (const { items } of pages<LedgerRow>(this.store, LEDGER, root)) {
      for (const row of items) rows.set(row.attempt, row);
    }
    return [...rows.values()];
  }
}

export function rootOf(session: SessionRef): string {
  return session.ancestors[0] ?? session.uuid;
}

function newTally(): Tally {
  return { cursor: 0, totals: new Map(), open: new Map(), reading: Promise.resolve() };
}

function count({ totals, open }: Tally, row: LedgerRow): void {
  const earlier = open.get(row.attempt);
  if (row.final) open.delete(row.attempt);
  else open.set(row.attempt, row);
  for (const uuid of row.sessions) {
    const spent = totals.get(uuid) ?? NOTHING_SPENT;
    totals.set(uuid, {
      usd: spent.usd + (row.usd ?? 0) - (earlier?.usd ?? 0),
      unpriced: spent.unpriced || row.usd === null,
      tokens: spent.tokens + row.tokens - (earlier?.tokens ?? 0),
      steps: spent.steps + Number(row.step),
    });
  }
}
