import { describeSyntaxErrors } from '../../../../activities/tools/files/syntax.ts';

const check = (name, before, after) =>
  describeSyntaxErrors(
    [{ path: `/w/${name}`, before: before && Buffer.from(before), after: Buffer.from(after) }],
    '/w',
  );

test.each([
  ['a.js', 'module.exports = {};', '\nmodule.exports = {{', /a\.js:2: cannot parse/],
  ['a.ts', 'f(a);', '\uFEFF\r\n\r\nf(a;', /a\.ts:3: missing \)/],
  ['a.py', 'def f():\n  pass\n', 'def f():\npass\n', /a\.py:1: missing an indented block/],
  ['a.go', 'package a\nvar a = ``\n', 'package a\nfunc f() {\n', /a\.go:2: cannot parse/],
  ['a.rs', 'const A: &str = r"";', 'fn f() { let a = 1 }', /a\.rs:1: missing ;/],
  ['A.JAVA', 'class A {}', 'class A { int a }', /A\.JAVA:1: missing ;/],
  ['a.json', '// why\n{ "a": 1, }', '{\n"a": 1\n"b": 2 }', /a\.json:3: CommaExpected/],
  ['a.yml', 'a: 1\n---\nb: 2\n', 'a: 1\nb: [\n', /a\.yml:\d: /],
])(
  'a change that breaks %s is reported with its line, and one that mends it is not',
  async (name, good, bad, message) => {
    expect(await check(name, good, bad)).toEqual([expect.stringMatching(message)]);
    expect(await check(name, undefined, bad)).toHaveLength(1);
    expect(await check(name, undefined, good)).toEqual([]);
    expect(await check(name, bad, good)).toEqual([]);
  },
);

test('an error that the file had already is not blamed on the change, nor named in place of a new one', async () => {
  expect(await check('a.ts', 'f(a;\n', 'g();\nf(a;\n')).toEqual([]);
  expect(await check('a.ts', 'f(a;\n', 'f(a;\nif (b) { c();\n')).toEqual([
    'Syntax error at a.ts:2: missing }',
  ]);
});

test.each([
  ['a.tsx', 'const a = <a href="?a=1&b=2">Q&A & more</a>;'],
  [
    'a.ts',
    "export type * from './x';\nexport { x } from './x.json' with { type: 'json' };\ninterface A<in out T> {}",
  ],
  ['a.css', '@import url(x) layer(y);'],
])('valid code in %s that the grammar does not know is no error', async (name, text) => {
  expect(await check(name, undefined, text)).toEqual([]);
});
