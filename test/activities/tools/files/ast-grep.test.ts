import { astGrepTool } from '../../../../activities/tools/files/ast-grep.ts';
import { latin1, utf16le, workspace } from './workspace.ts';

const rename = { pattern: 'f($$$A)', rewrite: 'g($$$A)' };

test('a search finds code, not comments or denied files', async () => {
  const space = workspace({ 'a.ts': '// f(0)\nf(\n1)', 'b.jsx': '<p>{f()}</p>', 'secrets/c.ts': 'f(2)' });
  expect(await space.run(astGrepTool, { pattern: 'f($$$)' })).toEqual({
    text: 'Found 2 places in 2 files:\na.ts:2:f( 1)\nb.jsx:1:f()',
  });
});

test.each([
  ['nested matches', 'f(f(1), h(f()))', rename, 'g(g(1), h(g()))'],
  ['chained matches', 'a.x().x()', { pattern: '$A.x()', rewrite: 'x($A)' }, 'x(x(a))'],
  ['a BOM, CRLF and emoji', '\uFEFF"😀é";\r\nf(1,\r\n 2)', rename, '\uFEFF"😀é";\r\ng(1,\r\n 2)'],
  ['Latin-1', latin1('f("\xe9") // \xe9'), rename, latin1('g("\xe9") // \xe9')],
  ['UTF-16', utf16le('f("é")'), rename, utf16le('g("é")')],
  ['a last comment', 'f(1 // why\n)', rename, 'g(1 // why\n)'],
  ['dollars in the code', 'f("$& $A")', rename, 'g("$& $A")'],
  ['a semicolon', 'var a = 1;', { pattern: 'var $A = $B', rewrite: 'let $A = $B' }, 'let a = 1;'],
  ['new lines', '{\r\n\tf(1)\r\n}', { ...rename, rewrite: 'a()\nb($$$A)' }, '{\r\n\ta()\r\n\tb(1)\r\n}'],
  ['deletion', 'a();f(1);', { pattern: 'f($A);', rewrite: '' }, 'a();'],
])('a rewrite handles %s', async (_, before, input, after) => {
  const space = workspace({ 'a.ts': before });
  await space.run(astGrepTool, input);
  expect(space.bytes('a.ts')).toEqual(Buffer.from(after));
});

test.each([
  ['a.py', 'x = "😀"; o.f(1, # why\n 2)', 'x = "😀"; g(o, 1, # why\n 2)'],
  ['a.go', 'package a\nfunc h() { o.f(1) }\n', 'package a\nfunc h() { g(o, 1) }\n'],
  ['a.rs', 'fn h() { o.f(1 // why\n); }', 'fn h() { g(o, 1 // why\n); }'],
  ['A.java', 'class A { void h() { o.f(1); } }', 'class A { void h() { g(o, 1); } }'],
])('a call is rewritten in %s', async (name, before, after) => {
  const space = workspace({ [name]: before });
  await space.run(astGrepTool, { pattern: '$O.f($$$A)', rewrite: 'g($O, $$$A)' });
  expect(String(space.bytes(name))).toBe(after);
});

test('a preview shows the diff of every file, changes nothing and needs no leave to write', async () => {
  const space = workspace({ 'a.js': 'f(1)\n', 'b.tsx': 'f(2)\n' });
  const input = { ...rename, preview: true };
  expect(await space.run(astGrepTool, input)).toEqual({ text: expect.stringMatching(/\+g\(1\).*\+g\(2\)/s) });
  expect(astGrepTool.access(input)).toEqual([{ kind: 'read', path: '.' }]);
  expect(astGrepTool.access(rename)).toContainEqual({ kind: 'write', path: '.' });
  expect((await space.run(astGrepTool, rename)).changes).toHaveLength(2);
});

test('files that were skipped or broken are named', async () => {
  const space = workspace({ 'a.js': 'f(1)', 'big.js': ' '.repeat(2 ** 21) });
  expect(await space.text(astGrepTool, { ...rename, rewrite: 'g)($$$A', preview: true })).toMatch(
    /Skipped: big.js is over 1 MB.*\nSyntax error at a.js:1/,
  );
});

test.each([
  [{ lang: 'ruby' }, /no parser for ruby.*use grep and edit/],
  [{ path: 'b.rb' }, /Nothing to parse in b.rb.*knows only/],
  [{ pattern: 'a; b' }, /does not parse as TypeScript/],
  [{ rewrite: 'g($B)' }, /uses \$B, which pattern does not capture/],
  [{ rewrite: 'g($A, $A)' }, /too large/],
])('%j is refused with the cause', async (input, message) => {
  const space = workspace({ 'a.ts': `${'f('.repeat(40)}1${')'.repeat(40)}`, 'b.rb': 'f(1)' });
  await expect(space.run(astGrepTool, { pattern: 'f($A)', ...input })).rejects.toThrow(message);
});
