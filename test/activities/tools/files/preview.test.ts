import { applyPatch } from 'diff';
import { previewChanges } from '../../../../activities/tools/files/preview.ts';
import { latin1, utf16le } from './workspace.ts';

const preview = (before, after) =>
  previewChanges([{ path: '/w/f', before: before && Buffer.from(before), after: Buffer.from(after) }], '/w');

test('a change is shown as a unified diff', () => {
  expect(preview('a\nb\n', 'a\nc\n')).toBe('--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n a\n-b\n+c\n');
  expect(preview(undefined, 'a\n')).toBe('--- /dev/null\n+++ b/f\n@@ -0,0 +1,1 @@\n+a\n');
});

test.each([
  ['a line end', 'a\n', 'a\r\n', '-a\n+a\r\n'],
  ['a final newline', 'a\n', 'a', 'No newline at end of file'],
  ['a BOM', '\uFEFFa\n', 'a\n', '-\uFEFFa\n+a'],
  ['a Latin-1 byte', latin1('\xe9\n'), latin1('\xe8\n'), '-\\xe9\n+\\xe8'],
  ['an encoding', utf16le('a'), 'a', 'from utf-16le to utf-8'],
  ['a script with a NUL in it', 'a\n', 'run\n#\0\n', '+run'],
  ['text put over a binary file', latin1('\0\xff'), 'run\n', '+run'],
  ['binary content', latin1('\0\xff'), latin1('\0\xfe'), 'Binary content changes'],
  ['an empty new file', undefined, '', 'New empty file'],
])('a change of %s is not hidden', (_, before, after, shown) => {
  expect(preview(before, after)).toContain(shown);
});

test('a change too large to compare line by line is still shown whole', () => {
  const lines = (word) => `same\n${Array.from({ length: 30_000 }, (_, i) => `${word} ${i}`).join('\n')}`;
  expect(applyPatch(lines('old'), preview(lines('old'), lines('new')))).toBe(lines('new'));
});
