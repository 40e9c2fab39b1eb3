import { recover } from '../../../workflows/session/recovery.ts';

const HOUR = 3_600_000;

/** The remedies for a fault that never heals, with `gapMs` on the clock between its occurrences. */
function remedies(fault, { gapMs = 0, retryAfterMs = undefined, most = 1000 } = {}) {
  const all = [];
  for (let breaker, remedy; remedy?.kind !== 'park' && all.length < most; all.push(remedy)) {
    ({ remedy, breaker } = recover(fault, breaker, all.length * gapMs, retryAfterMs));
  }
  return all;
}

test('an outage is waited out for twelve hours, backing off to five minutes, before a person is asked', () => {
  const all = remedies('outage');
  const delays = all.slice(0, -1).map(({ delayMs }) => delayMs);
  expect([delays.slice(0, 3), Math.max(...delays)]).toEqual([[1000, 2000, 4000], 300_000]);
  expect(delays.reduce((sum, delay) => sum + delay) / HOUR).toBeCloseTo(12, 0);
  expect(all.at(-1).tried).toMatch(/retried \d+ times over 72\d min/);
});

test('time that the host sleeps spends no patience', () => {
  expect(remedies('rate-limit', { gapMs: 24 * HOUR })).toEqual(remedies('rate-limit'));
});

test('retry-after is honoured, however long', () => {
  expect(remedies('rate-limit', { retryAfterMs: 2 * HOUR })[0]).toEqual({ kind: 'retry', delayMs: 2 * HOUR });
});

test('a breaker is re-armed by a cool-down', () => {
  expect(remedies('blank').map(({ kind }) => kind)).toEqual(['tell', 'tell', 'tell', 'park']);
  expect(remedies('blank', { gapMs: HOUR, most: 9 }).map(({ kind }) => kind)).not.toContain('park');
});

test('an overflow is compacted once', () => {
  expect(remedies('overflow')).toEqual([{ kind: 'compact' }, { kind: 'park', tried: 'compacted once' }]);
});
