import fc from 'fast-check';
import { unitBudget } from '../../workflows/campaign/units.ts';
import { clip, clipMiddle, visible } from '../../workflows/protocol/text.ts';
import { renewed } from '../../workflows/requests/budget.ts';
import { requestCode } from '../../workflows/requests/requests.ts';
import { nextGroup } from '../../workflows/session/tools.ts';

test('a request id is short, and never used twice', () => {
  const codes = Array.from({ length: 50_000 }, (_, count) => requestCode('ffffffff-0000', count));
  expect([new Set(codes).size, new Set(codes.map(({ length }) => length))]).toEqual([50_000, new Set([4])]);
});

test('allowing a spent budget always makes room, in the limits that are spent', () => {
  expect(renewed({ usd: 40, steps: 9 }, { usd: 20 }, { usd: 41, steps: 3 })).toEqual({ usd: 60 });
  expect(renewed({ usd: 1 }, { usd: 1 }, { usd: 5 })).toEqual({ usd: 6 });
  expect(renewed({ usd: 0 }, { usd: 0 }, { usd: 0 })).toEqual({ usd: 5 });
});

test.each([
  [{ usd: 20 }, 400, 2],
  [{ usd: 1000 }, 100, 50],
  [{ usd: 20 }, 2, 10],
  [{ usd: 20 }, 1, undefined],
])("a unit's share of %j among %i is %s", (budget, total, usd) => {
  expect(unitBudget(budget, total).usd).toBe(usd);
});

test('neighbouring read-only calls run together, and any other alone', () => {
  const sizeOf = (kinds) => nextGroup([...kinds].map((kind) => ({ readOnly: kind === 'r' }))).length;
  expect(['rrwr', 'wwr', 'rr', 'r'.repeat(20)].map(sizeOf)).toEqual([2, 1, 2, 8]);
});

test('clipping never splits a character', () => {
  const texts = fc.string({ unit: fc.constantFrom('a', '😀', 'é') });
  fc.assert(
    fc.property(texts, fc.integer({ min: 1, max: 12 }), (text, limit) => {
      const clipped = clip(text, limit);
      return (
        clipped.length <= limit && clipped.isWellFormed() && clipMiddle(text, limit, String).isWellFormed()
      );
    }),
    { seed: 1 },
  );
});

test('escapes and direction overrides are spelled out', () => {
  expect(visible('a\u001b[2K\r\u202Eb\tc\n')).toBe('a\\u{1b}[2K\\u{d}\\u{202e}b\tc\n');
});
