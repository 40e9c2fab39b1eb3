import { execFileSync } from 'node:child_process';
import { symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { astGrepTool } from '../../../../activities/tools/files/ast-grep.ts';
import { editTool } from '../../../../activities/tools/files/edit.ts';
import { matchLoosely } from '../../../../activities/tools/files/loose-match.ts';
import { writeTool } from '../../../../activities/tools/files/write.ts';
import { latin1, utf16be, utf16le, workspace } from './workspace.ts';

const edit = (space, old_string, new_string, more = {}) =>
  space.run(editTool, { path: 'f', old_string, new_string, ...more });

test.each([
  ['CRLF, on new lines too', 'a\r\nb\r\nc\r\n', 'a\nb', 'a\nx\ny', 'a\r\nx\r\ny\r\nc\r\n'],
  ['CRLF when the model writes it', 'a\r\nb', 'a\r\nb', 'a\r\nc\r\nd', 'a\r\nc\r\nd'],
  ['mixed line ends', 'a\r\nb\nc\r\nd\n', 'a\nb\nc\nd', 'A\nb\nc\nD', 'A\r\nb\nc\r\nD\n'],
  ['no stray CR when lines are joined', 'a\r\nb', '\nb', 'c', 'ac'],
  ['a BOM', '\uFEFFa\n', 'a', 'b', '\uFEFFb\n'],
  ['a Latin-1 byte', latin1('caf\xe9\na\n'), '\na', '\nb', latin1('caf\xe9\nb\n')],
  ['UTF-16LE', utf16le('a\r\n😀'), 'a\n😀', 'é\n😁', utf16le('é\r\n😁')],
  ['UTF-16BE', utf16be('a\nb'), 'b', 'é', utf16be('a\né')],
  ['dollar signs literal', 'a', 'a', "$& $$ $1 $'", "$& $$ $1 $'"],
  ['two final newlines', 'a\n\n', 'a', 'b', 'b\n\n'],
])('an edit keeps %s', async (_, before, old, fresh, after) => {
  const space = workspace({ f: before });
  await edit(space, old, fresh);
  expect(space.bytes('f')).toEqual(Buffer.from(after));
});

test.each([
  ['several loose matches', '\ta\nb\n\t\ta \n', '  a', /trailing space it matches at lines 1, 3/],
  ['space that is within a line', 'x = a + b', ' a + b  \n', /is not in f/],
  [
    'lines that nest differently',
    'x\n\tif (a) {\n\t\tgo();\n',
    '  if (a) {\n  go();',
    /has tabs.*\n2\t\tif \(a\) {\n3\t\t\tgo/,
  ],
  ['a near miss', 'one\nconst total = 1;\n', 'const totals = 2;', /nearest lines:\n2\tconst total = 1;/],
  ['a far miss', 'one\n', 'zzz', /Nothing in it comes close/],
  ['line numbers', 'const a = 1;\n', '1\tconst a = 1;', /Leave out the line numbers/],
  ['a byte that is not UTF-8', latin1('caf\xe9 noir'), 'caf\uFFFD noir', /not UTF-8/],
  ['several matches', 'a\nb\na\n', 'a', /matches 2 places in f, at lines 1, 3/],
  ['overlapping matches', 'aaa', 'aa', /overlap/],
  ['an empty old_string', 'a', '', /old_string is empty/],
  ['identical strings', 'new', 'new', /are the same/],
  ['a binary file', 'a\0b', 'a', /binary/],
])('an edit with %s is refused with the cause', async (_, before, old, message) => {
  await expect(edit(workspace({ f: before }), old, 'new')).rejects.toThrow(message);
});

test.each([
  [
    'tabs for spaces',
    'f {\r\n\tif (a) {\r\n\t\tgo();\r\n\t}\r\n}',
    '  if (a) {\n    go();\n  }',
    '  if (a) {\n    if (b) {\n      go();\n    }\n  }\nend',
    'f {\r\n\tif (a) {\r\n\t\tif (b) {\r\n\t\t\tgo();\r\n\t\t}\r\n\t}\r\nend\r\n}',
  ],
  ['spaces for tabs', 'f:\n  a\n', '\ta\n', '\tif b:\n\t\ta\n', 'f:\n  if b:\n    a\n'],
  [
    'the depth of a block',
    'f:\n    a\n    b\nc',
    'a\nb\n',
    'a\nif x:\n    b\n',
    'f:\n    a\n    if x:\n        b\nc',
  ],
  [
    'alignment after tabs',
    '\ta\n',
    '    a',
    '    /*\n     * x\n     */\n    a',
    '\t/*\n\t * x\n\t */\n\ta\n',
  ],
  ['trailing space in context', 'a  \nb \n \nc\t\n', 'a\nb\n\nc', 'a\nb\n\nx\nc', 'a  \nb \n \nx\nc\t\n'],
  ['no trailing space', 'a\nb\n', 'a \nb ', 'A \nb ', 'A\nb\n'],
  [
    'the start of a line',
    '\tx = f(\n\t\ta);',
    'f(\n    a)',
    'g(\n    a,\n    b)',
    '\tx = g(\n\t\ta,\n\t\tb);',
  ],
  ['a first line without its own', '    a \n    b\n', 'a\n    b', 'z\n    a\n    b', '    z\n    a\n    b\n'],
  ['any nesting, if only words change', 'a {\n\tb\n}', 'a {\nb\n}', 'a {\nc\n}', 'a {\n\tc\n}'],
  ['no line where one is deleted', 'a\n\tb\n\tc\n', '  b\n', '', 'a\n\tc\n'],
  ['the next line', '\ta\n\tb\n', '  a\n  ', '  a\n  x\n  ', '\ta\n\tx\n\tb\n'],
  ['Shift-JIS bytes', latin1('\ta \x82\xa0\n'), '  a', '  b', latin1('\tb \x82\xa0\n')],
])("an edit with the wrong whitespace takes the file's: %s", async (_, before, old, fresh, after) => {
  const space = workspace({ f: before });
  expect((await edit(space, old, fresh)).text).toContain("new_string was given the file's own");
  expect(space.bytes('f').toString('latin1')).toBe(Buffer.from(after).toString('latin1'));
});

test('an edit in any style of indentation ends as the exact one would', async () => {
  const unit = fc.constantFrom('\t', '  ', '    ');
  const depths = fc.array(fc.nat(3), { minLength: 1, maxLength: 5 });
  const space = workspace({ f: '' });
  await fc.assert(
    fc.asyncProperty(unit, unit, depths, async (own, given, added) => {
      const block = (levels, indent, name) =>
        levels.map((depth, i) => `${indent.repeat(depth)}${name}${i}\n`).join('');
      writeFileSync(`${space.root}/f`, `top\n${block([1, 2, 1], own, 'old')}end\n`);
      await edit(space, block([1, 2, 1], given, 'old'), block(added, given, 'new'));
      expect(space.bytes('f').toString()).toBe(`top\n${block(added, own, 'new')}end\n`);
    }),
    { seed: 1 },
  );
});

test('a loose edit changes nothing but whitespace beyond what was asked', () => {
  const text = fc
    .array(fc.constantFrom('a', 'b', ' ', '\t', '\n'), { maxLength: 14 })
    .map((parts) => parts.join(''));
  const bare = (some) => some.replace(/[ \t]/g, '');
  fc.assert(
    fc.property(text, text, text, text, (head, old, tail, fresh) => {
      const whole = head + old.replace(/ *\n */g, ' \n\t') + tail;
      const match = matchLoosely(whole, old, fresh);
      if (match.kind !== 'found') return;
      expect(whole.slice(match.place, match.place + match.old.length)).toBe(match.old);
      expect([bare(match.old), bare(match.fresh)]).toEqual([bare(old), bare(fresh)]);
    }),
    { seed: 1, numRuns: 2000 },
  );
});

test('only ASCII goes into a file that is not UTF-8', async () => {
  const space = workspace({ 'f.js': latin1('f(1); // \x82\xa0\n') });
  for (const [tool, input] of [
    [editTool, { old_string: '1', new_string: '"é"' }],
    [writeTool, { content: 'あ' }],
    [astGrepTool, { pattern: 'f($A)', rewrite: 'f("é")' }],
  ]) {
    await expect(space.run(tool, { path: 'f.js', ...input })).rejects.toThrow(/ is not UTF-8.*iconv/);
  }
  await space.run(astGrepTool, { pattern: 'f($A)', rewrite: 'g($A)' });
  expect(space.bytes('f.js')).toEqual(latin1('g(1); // \x82\xa0\n'));
});

test('write makes no twin of a file whose name looks the same', async () => {
  const space = workspace({ 'cafe\u0301': 'a' });
  expect(await space.text(writeTool, { path: 'caf\u00E9 ', content: 'b' })).toMatch(/^Replaced/);
  expect(space.bytes('cafe\u0301').toString()).toBe('b');
});

test('edits build on each other, and replace_all takes every match', async () => {
  const space = workspace({ f: 'a\r\na\na' });
  await edit(space, 'a', 'b\nc', { replace_all: true });
  await edit(space, 'c\nb\nc\nb', 'd');
  expect(space.bytes('f').toString()).toBe('b\r\nd\nc');
});

test('an edit through a symlink proposes a change to its target', async () => {
  const space = workspace({ target: 'a' });
  symlinkSync('target', `${space.root}/f`);
  const { changes } = await edit(space, 'a', 'b');
  expect(changes).toEqual([
    { path: `${space.root}/target`, before: Buffer.from('a'), after: Buffer.from('b') },
  ]);
});

test('every byte outside the match is unchanged', async () => {
  const piece = fc.constantFrom(
    '\r\n',
    '\n',
    '\r',
    '\t',
    'a',
    '\xe9',
    '\xc3\xa9',
    '\xef\xbb\xbf',
    '\xf0\x9f',
  );
  const bytes = fc.array(piece, { maxLength: 12 }).map((pieces) => latin1(pieces.join('')));
  const space = workspace({ f: '' });
  await fc.assert(
    fc.asyncProperty(
      bytes,
      bytes,
      fc.constantFrom('\n', '\r\n'),
      fc.string(),
      async (head, tail, end, fresh) => {
        writeFileSync(`${space.root}/f`, Buffer.concat([head, Buffer.from(`<é${end}>`), tail]));
        await edit(space, '<é\n>', `[${fresh}\n]`);
        expect(space.bytes('f')).toEqual(Buffer.concat([head, Buffer.from(`[${fresh}${end}]`), tail]));
      },
    ),
    { seed: 1, numRuns: 200 },
  );
});

test.each([
  ['CRLF', 'a\r\n', 'x\r\né\r\n'],
  ['a BOM', '\uFEFFa\n', '\uFEFFx\né\n'],
  ['UTF-16', utf16be('a\r\n'), utf16be('x\r\né\r\n')],
  ['nothing of a binary file', '\0\r\n', 'x\né\n'],
])('write keeps %s', async (_, before, after) => {
  const space = workspace({ f: before });
  await space.run(writeTool, { path: 'f', content: 'x\né\n' });
  expect(space.bytes('f')).toEqual(Buffer.from(after));
});

test('write proposes a new file as it was given', async () => {
  const space = workspace({});
  const { changes } = await space.run(writeTool, { path: 'a/b', content: 'x\r\n' });
  expect(changes).toEqual([{ path: `${space.root}/a/b`, before: undefined, after: Buffer.from('x\r\n') }]);
});

test.each([
  ['dir', /is a folder/],
  ['pipe', /regular files only/],
  ['huge', /up to 16 MB/],
  ['huge/x', /is a file, not a folder/],
])('edit and write refuse %s', async (path, message) => {
  const space = workspace({ 'dir/a': '', huge: '' });
  execFileSync('mkfifo', [`${space.root}/pipe`]);
  truncateSync(`${space.root}/huge`, 2 ** 30);
  await expect(edit(space, 'a', 'b', { path })).rejects.toThrow(message);
  await expect(space.run(writeTool, { path, content: '' })).rejects.toThrow(message);
});
