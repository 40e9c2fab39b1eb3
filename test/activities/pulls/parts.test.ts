import fc from 'fast-check';
import { divide } from '../../../activities/pulls/parts.ts';
import { BelayError } from '../../../activities/system/errors.ts';

const changed = (...paths) => paths.map((path) => ({ path }));
const named = (parts) => Object.fromEntries(parts.map(({ name, paths }) => [name, paths.join(' ')]));
const ownerOf = (path, text, syntax) => divide(changed(path), 'owners', { text, syntax })[0].name;

test('a number gives the fewest parts, of even size and in path order', () => {
  expect(named(divide(changed(...'gfedcba'), 3))).toEqual({
    'a to c': 'a b c',
    'd to e': 'd e',
    'f to g': 'f g',
  });
  expect(named(divide([{ path: 'a', from: 'z' }, { path: 'b' }], 1))).toEqual({ a: 'a z', b: 'b' });
});

test.each([
  ['src/a/1 src/a/x/2 src/b/3 src/4', { src: 'src/4', 'src/a': 'src/a/1 src/a/x/2', 'src/b': 'src/b/3' }],
  ['package.json src/a/1 src/b/2', { 'the rest': 'package.json', 'src/a': 'src/a/1', 'src/b': 'src/b/2' }],
  ['1 src/a/2', { 'top folder': '1', src: 'src/a/2' }],
  ['src/a/1 src/a/2', { 'src/a': 'src/a/1 src/a/2' }],
])('folders are divided where they branch: %s', (paths, parts) => {
  expect(named(divide(changed(...paths.split(' ')), 'dir'))).toEqual(parts);
});

const GITHUB = `* @all
# A comment

*.js @web @Ann # scripts
docs/* @docs
/apps/ @apps
/apps/free
my\\ dir/ @space
/[id]/ @route
!a.md @never
`;

test.each([
  ['a.md', '@all'],
  ['x/a.js', '@ann, @web'],
  ['x/a.JS', '@all'],
  ['docs/a.js', '@docs'],
  ['docs/deep/a.md', '@all'],
  ['apps/x/a.js', '@apps'],
  ['apps/free/a.js', 'no owner'],
  ['my dir/a', '@space'],
  ['[id]/a', '@route'],
])("in GitHub's syntax the last match wins, however the file is saved: %s", (path, name) => {
  expect(ownerOf(path, GITHUB, 'github')).toBe(name);
  expect(ownerOf(path, `\uFEFF${GITHUB.replaceAll('\n', '\r\n\r\n')}`, 'github')).toBe(name);
  expect(ownerOf(path, GITHUB.replace('!a.md', 'b.md'), 'gitea')).toBe(name);
});

test.each([
  ['src/a.go', '@back, @go'],
  ['web/ago', 'no owner'],
  ['web/README', '@docs'],
  ['web/a.css', '@style'],
])("in Gitea's syntax all matches add up: %s", (path, name) => {
  const text = '.*\\\\.go @go\n!web/.* @back\n(?i).*/read[[:alpha:]]+ @docs\n*.css @style\n(( @bad';
  expect(ownerOf(path, text, 'gitea')).toBe(name);
});

test('a glob with many stars is still matched', () => {
  const text = `* @all\n${'*a'.repeat(30)}*b @stars`;
  expect(ownerOf(`b${'a'.repeat(80)}`, text, 'github')).toBe('@all');
  expect(ownerOf(`${'a'.repeat(80)}b`, text, 'github')).toBe('@stars');
});

test.each([
  ['takes too long', 'gitea', '.* @all\n\n(a+)+b @slow\nb @b'],
  [
    'is longer than 10000 characters',
    'github',
    `* @all\n# ${'a'.repeat(10_000)}\n${'a'.repeat(10_000)} @long`,
  ],
])('a rule that %s is named by its line, and not dropped: %s', (problem, syntax, text) => {
  const attempt = () => ownerOf('a'.repeat(80), text, syntax);
  expect(attempt).toThrow(
    expect.objectContaining({
      constructor: BelayError,
      message: expect.stringContaining(`line 3 of CODEOWNERS ${problem}`),
    }),
  );
});

test.each([
  ['github', (n) => `/packages/p${n}/ @t${n}`],
  ['github', (n) => `**/p${n}/**/*.ts @t${n}`],
  ['gitea', (n) => `packages/p${n}/.* @t${n}`],
  ['gitea', (n) => `.*/p${n}/(src|lib)s?/.* @t${n}`],
])('20,000 files are divided under 2,000 rules in time: %s', (syntax, rule) => {
  const changes = Array.from({ length: 20_000 }, (_, n) => ({ path: `packages/p${n % 2000}/src/f${n}.ts` }));
  const text = Array.from({ length: 2000 }, (_, n) => rule(n)).join('\n');
  expect(divide(changes, 'owners', { text, syntax }).map(({ paths }) => paths.length)).toEqual(
    Array(2000).fill(10),
  );
});

test('every path is in exactly one part, a rename stays whole, and the order of changes does not matter', () => {
  const path = fc
    .array(fc.constantFrom('a', 'b', 'docs', 'x.js'), { minLength: 1, maxLength: 3 })
    .map((names) => names.join('/'));
  const change = fc.record({ path, from: path }, { requiredKeys: ['path'] });
  const codeOwners = { text: GITHUB, syntax: 'github' };
  const property = fc.property(fc.array(change), fc.constantFrom('owners', 'dir', 1, 3), (changes, how) => {
    const parts = divide(changes, how, codeOwners);
    const all = new Set(changes.flatMap((one) => Object.values(one)));
    expect(parts.flatMap(({ paths }) => paths).sort()).toEqual([...all].sort());
    const partOf = (one) => parts.findIndex(({ paths }) => paths.includes(one));
    for (const one of changes) expect(partOf(one.from ?? one.path)).toBe(partOf(one.path));
    expect(divide(changes.toReversed(), how, codeOwners)).toEqual(parts);
  });
  fc.assert(property, { seed: 4, numRuns: 200 });
});
