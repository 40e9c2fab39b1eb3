// Belay's own metrics. They are read off what goes into the store, so no other code has to know of them.
import type { MetricMeter } from '@temporalio/common';
import { LRUCache } from 'lru-cache';
import { LEDGER, type LedgerRow } from '../../activities/store/ledger.ts';
import { EVENTS, listRecords } from '../../activities/store/sessions.ts';
import type { Store } from '../../activities/store/store.ts';
import type { SessionEvent } from '../../workflows/protocol/events.ts';
import { REQUEST_KINDS } from '../../workflows/protocol/status.ts';

const CENSUS_MS = 15_000;

/** The store, counting what is appended to it until it is closed. */
export function metered(store: Store, meter: MetricMeter): Store {
  const [countRow, countEvent] = [spendCounter(meter), eventCounter(meter)];
  const gauge = meter.createGauge('belay_open_requests', 'int', undefined, 'Requests that wait for a person');
  const census = async (): Promise<void> => {
    const open = (await listRecords(store)).flatMap(({ ref, status }) =>
      status.requests.filter(({ session }) => session === ref.id),
    );
    for (const kind of REQUEST_KINDS) gauge.set(open.filter((one) => one.kind === kind).length, { kind });
  };
  // A store that is away leaves the gauge as it was.
  const recount = (): void => void census().catch(() => {});
  const timer = setInterval(recount, CENSUS_MS);
  recount();

  const counting: Pick<Store, 'append' | 'close'> = {
    async append(log, key, items, options) {
      await store.append(log, key, items, options);
      if (log === LEDGER) (items as LedgerRow[]).forEach(countRow);
      if (log !== EVENTS) return;
      const events = items as SessionEvent[];
      events.forEach(countEvent);
      if (events.some(({ type }) => type === 'request' || type === 'decision')) recount();
    },
    close() {
      clearInterval(timer);
      return store.close();
    },
  };
  return Object.setPrototypeOf(counting, store) as Store;
}

function spendCounter(meter: MetricMeter): (row: LedgerRow) => void {
  const steps = meter.createCounter('belay_steps_total', undefined, 'Model replies of the loop');
  const tokens = meter.createCounter('belay_tokens_total', undefined, 'Tokens by kind');
  // Temporal's counters hold whole numbers.
  const cost = meter.createCounter('belay_microdollars_total', undefined, 'Spend, in millionths of a dollar');
  return ({ final, step, model, purpose, usage, usd }) => {
    if (!final) return;
    if (step) steps.add(1, { model });
    for (const [kind, count] of Object.entries(usage)) tokens.add(count as number, { model, purpose, kind });
    cost.add(Math.round((usd ?? 0) * 1e6), { model, purpose });
  };
}

function eventCounter(meter: MetricMeter): (event: SessionEvent) => void {
  const latency = meter.createHistogram('belay_tool_milliseconds', 'int', undefined, 'How long tools ran');
  const retries = meter.createCounter('belay_retries_total', undefined, 'Back-offs before a model call');
  const trips = meter.createCounter(
    'belay_breaker_trips_total',
    undefined,
    'Faults that outlasted their retries',
  );
  const ended = meter.createCounter('belay_sessions_ended_total', undefined, 'Sessions, subagents and units');
  const started = new LRUCache<string, number>({ max: 10_000 });
  return (event) => {
    if (event.type === 'retry') retries.add(1, { reason: event.reason });
    if (event.type === 'breaker') trips.add(1, { fault: event.fault });
    if (event.type === 'ended') ended.add(1, { state: event.state });
    if (event.type === 'tool-started') started.set(event.call, Date.parse(event.time));
    if (event.type !== 'tool-ended') return;
    // A call that never started is left out, so a name that a model made up cannot become a label.
    const since = started.get(event.call);
    if (since)
      latency.record(Math.max(0, Date.parse(event.time) - since), { tool: event.tool, error: event.isError });
  };
}
