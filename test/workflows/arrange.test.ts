import fc from 'fast-check';
import { arrange, nameOfSet } from '../../workflows/pulls/arrange.ts';

/** `needs[part]` are the parts that it fails without. */
function arrangeWith(needs) {
  const passes = (parts) => parts.every((part) => needs[part].every((other) => parts.includes(other)));
  const division = { count: needs.length, verdicts: {} };
  for (let next = arrange(division); ; next = arrange(division)) {
    if (next.pieces) return { pieces: next.pieces, passes, runs: Object.keys(division.verdicts).length };
    division.verdicts[nameOfSet(next.toVerify)] = passes(next.toVerify);
  }
}

test.each([
  ['parts that pass alone stand alone', [[], []], [{ parts: [0] }, { parts: [1] }]],
  [
    'a part is stacked on the one that it needs',
    [[2], [], []],
    [{ parts: [1] }, { parts: [2] }, { parts: [0], on: 1 }],
  ],
  ['parts that need each other are joined', [[2], [], [0]], [{ parts: [1] }, { parts: [0, 2] }]],
  ['a part that needs two is joined with both', [[], [], [0, 1], []], [{ parts: [3] }, { parts: [0, 1, 2] }]],
])('%s', (_, needs, pieces) => expect(arrangeWith(needs).pieces).toEqual(pieces));

test('a helper that all parts need costs about two runs of verify for each', () => {
  const { pieces, runs } = arrangeWith(Array.from({ length: 40 }, (_, part) => (part === 17 ? [] : [17])));
  expect(pieces.map(({ on }) => on)).toEqual([undefined, ...Array(39).fill(0)]);
  expect(runs).toBeLessThan(95);
});

test('each part is in one piece, and each piece passes on those below it', () => {
  const graphs = fc
    .integer({ min: 1, max: 9 })
    .chain((count) =>
      fc.array(fc.array(fc.nat(count - 1), { maxLength: 2 }), { minLength: count, maxLength: count }),
    );
  const holds = (needs) => {
    const { pieces, passes } = arrangeWith(needs);
    const stack = ({ parts, on }) => [...parts, ...(on === undefined ? [] : stack(pieces[on]))];
    expect(pieces.flatMap(({ parts }) => parts).sort()).toEqual([...needs.keys()]);
    expect(pieces.filter((piece, place) => piece.on >= place || !passes(stack(piece)))).toEqual([]);
  };
  fc.assert(fc.property(graphs, holds), { seed: 18, numRuns: 300 });
});
