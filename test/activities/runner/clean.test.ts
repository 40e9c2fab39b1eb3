import fc from 'fast-check';
import { Cleaner } from '../../../activities/runner/clean.ts';

const SECRETS = ['abcdabcd', 'abcdabcddef', 'p@$$(w)örd😀', 'no', 'postgres'];

function clean(text, cuts = []) {
  const bytes = Buffer.from(text);
  const bounds = [0, ...cuts.map((cut) => cut % (bytes.length + 1)).sort((a, b) => a - b), bytes.length];
  const cleaner = new Cleaner(SECRETS);
  return (
    bounds
      .slice(1)
      .map((end, i) => cleaner.push(bytes.subarray(bounds[i], end)))
      .join('') + cleaner.end()
  );
}

test.each([
  ['\x1b[1;31mred\x1b[0m \x1b(Bok\x07', 'red ok'],
  ['\x1b]8;;https://example.com\x1b\\link\x1b]8;;\x07', 'link'],
  ['abcd\x1b[1mabcd, abcdabcddef, p@$$(w)örd😀', '[secret], [secret], [secret]'],
  ['no tab\tlost, abcab', 'no tab\tlost, abcab'],
  ['ends in abcdabcd', 'ends in [secret]'],
])('%j reads as %j', (text, expected) => expect(clean(text)).toBe(expected));

test('where the chunks are cut makes no difference', () => {
  const piece = fc.constantFrom(...SECRETS, 'abcd', 'de', '😀', 'é', '\n', '\x1b[32m', '\x1b]0;title\x1b\\');
  const same = (pieces, cuts) => clean(pieces.join(''), cuts) === clean(pieces.join(''));
  fc.assert(fc.property(fc.array(piece), fc.array(fc.nat()), same), { seed: 1, numRuns: 2000 });
});
