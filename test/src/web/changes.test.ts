import {
  anchorOf,
  composeMessage,
  isReviewOfWork,
  whyUnsendable,
} from '../../../src/web/page/changes/comments.ts';
import { describeFile, showPath, versionOf } from '../../../src/web/page/changes/files.ts';
import { countHidden, fillGaps } from '../../../src/web/page/changes/gaps.ts';
import { pairLines, parsePatch, takeLines } from '../../../src/web/page/changes/patch.ts';
import { tokenize } from '../../../src/web/page/changes/tokens.ts';
import { buildTree, filterFiles } from '../../../src/web/page/changes/tree.ts';

const hunksOf = (...lines) => parsePatch(`${lines.join('\n')}\n`)[0].hunks;
const contents = (lines) => lines.map(({ content }) => content);

describe('a patch', () => {
  test("keeps its files apart, though a removed line looks like the next one's name", () => {
    const text = '--- a/a\n+++ b/a\n@@ -1,2 +1 @@\n--- a/b\n same\n--- a/b\n+++ b/c\nMoved, with no change\n';
    const [first, second] = parsePatch(text);
    expect(first.hunks[0].changes).toMatchObject([
      { type: 'delete', content: '-- a/b', lineNumber: 1 },
      { type: 'normal', content: 'same', oldLineNumber: 2, newLineNumber: 1 },
    ]);
    expect(second).toMatchObject({ header: ['--- a/b', '+++ b/c', 'Moved, with no change'], hunks: [] });
  });

  test('loses no line where the log has cut it', () => {
    const [first, second] = parsePatch('@@ -0,0 +1,9 @@\n+one\n…\n+nine\n@@ nonsense\n');
    expect([contents(first.hunks[0].changes), second.header]).toEqual([
      ['one'],
      ['…', '+nine', '@@ nonsense'],
    ]);
  });

  test('shows a carriage return unless every line has one', () => {
    const [[all], [some]] = ['-a\r\n+b\r\n', '-a\r\n+a\n'].map((lines) =>
      parsePatch(`@@ -1 +1 @@\n${lines}`),
    );
    expect([all.isCrlf, contents(all.hunks[0].changes)]).toEqual([true, ['a', 'b']]);
    expect([some.isCrlf, contents(some.hunks[0].changes)]).toEqual([false, ['a\r', 'a']]);
  });

  test('pairs each removed line with the one that replaces it, and can be drawn in part', () => {
    const hunks = hunksOf('@@ -1,4 +1,3 @@', '-a', '-b', '-c', '+A', '+B', ' d', '@@ -9 +8 @@', '-e', '+E');
    expect(contents(pairLines(hunks[0].changes)).join('')).toBe('aAbBcd');
    expect(takeLines(hunks, 7).map(({ changes }) => changes.length)).toEqual([6, 1]);
  });

  test('gets back the unchanged lines of just the gaps that are asked for', () => {
    const hunks = hunksOf('@@ -2 +2 @@', '-b', '+B', '@@ -5,0 +6 @@', '+F');
    const [{ changes }] = hunksOf('@@ -1,6 +1,7 @@', ' a', '-b', '+B', ' c', ' d', ' e', '+F', ' g');
    const filled = fillGaps(hunks, [1, 2], changes);
    expect([0, 1].map((gap) => [countHidden(hunks, gap), countHidden(filled, gap)])).toEqual([
      [1, 1],
      [3, 0],
    ]);
    expect(contents(filled[1].changes).join('')).toBe('cdeFg');
  });
});

describe('a line', () => {
  const marked = (tokens, name) =>
    tokens.flatMap(({ className, value }) => (className?.includes(name) ? value : []));

  test('marks the words that changed, unless it was rewritten', () => {
    const tokens = tokenize(
      hunksOf('@@ -1,2 +1,2 @@', '-let a = 1;', '-go()', '+let a = 22;', '+stop; wait'),
      'a.ts',
    );
    expect(tokens.new.map((line) => marked(line, 'diff-code-edit'))).toEqual([['22'], []]);
    expect(marked(tokens.old[0], 'syntax-keyword')).toEqual(['let']);
  });

  test.each(['a.txt', 'a.ts', 'a.rs', 'a.html'])(
    'spells out what could hide or reorder text in %s',
    (path) => {
      const [line] = tokenize(
        hunksOf('@@ -0,0 +1 @@', "+\uFEFFa '\\\u{E0041}' \u202E\x1b \\u{202e} 😀"),
        path,
      ).new;
      expect(line.map(({ value }) => value).join('')).toBe(
        "\\u{feff}a '\\\\u{e0041}' \\u{202e}\\u{1b} \\u{202e} 😀",
      );
      expect(marked(line, 'diff-spelled').join('')).toBe('\\u{feff}\\u{e0041}\\u{202e}\\u{1b}');
    },
  );

  test('is not coloured by a comment that opened in an earlier hunk', () => {
    const tokens = tokenize(hunksOf('@@ -1 +1 @@', ' /**', '@@ -9 +9 @@', '-a', '+return'), 'a.js');
    expect(marked(tokens.new[8], 'syntax-keyword')).toEqual(['return']);
  });
});

describe('a file', () => {
  const side = (mode, blob) => ({ path: 'a', mode, blob });
  const file = (before, after, more) => ({ path: 'a', before, after, insertions: 0, deletions: 0, ...more });

  test.each([
    [file(undefined, side('100644', 'e6')), 'This file is empty.'],
    [file(undefined, side('100755', '1'), { insertions: 1 }), 'This is an executable file.'],
    [
      file(side('100644', '1'), side('120000', '2'), { insertions: 1 }),
      'Changes from regular file to symbolic link.',
    ],
    [file(side('160000', '1'), side('160000', '2')), 'This is a submodule. Its commit changes from 1 to 2.'],
  ])('says what its lines cannot (%#)', (changed, text) =>
    expect(describeFile(changed).join(' ')).toBe(text),
  );

  test('has a new version when only its mode changes, and a name that stays on one line', () => {
    const [plain, executable] = ['100644', '100755'].map((mode) =>
      versionOf(file(undefined, side(mode, '1'))),
    );
    expect(plain).not.toBe(executable);
    expect(showPath('a\nb\u202E')).toBe('a\\nb\\u{202e}');
  });

  test('stands in a tree with folders first, and is found by the words of its old or new path', () => {
    const paths = ['README', 'src/a/b/one.ts', 'src/a/b/c/two.ts', 'src/z.ts'];
    const files = [...paths.map((path) => ({ path })), { path: 'src', before: { path: 'Old.ts' } }];
    expect(buildTree(files).map(({ depth, name }) => `${' '.repeat(depth)}${name}`)).toEqual([
      'src',
      ' a/b',
      '  c',
      '   two.ts',
      '  one.ts',
      ' z.ts',
      'README',
      'src',
    ]);
    expect(['TWO src', 'old'].map((filter) => filterFiles(files, filter))).toEqual([[files[2]], [files[4]]]);
  });
});

describe('comments', () => {
  test('name the unit that they are about, and quote only the start of a long line', () => {
    const [line] = hunksOf('@@ -7 +6,0 @@', `-${'x'.repeat(1000)}`)[0].changes;
    const comment = { ...anchorOf(line), path: 'a.js', unit: 'lib', text: 'Why?\n' };
    expect(composeMessage([comment], () => false)).toBe(
      `Comments on your changes:\n\na.js:7 (old side; as unit lib landed it)\n> ${'x'.repeat(299)}…\nWhy?`,
    );
  });

  test.each([
    [{ state: 'done' }, true],
    [{ state: 'running', parent: 'p' }, true],
    [{ state: 'done', parent: 'p', following: true }, true],
    [{ state: 'done', parent: 'p' }, false],
    [{ state: 'waiting', requests: [{ kind: 'question' }] }, false],
    [{ state: 'done', following: true, units: {}, pullRequests: [{ session: 'piece' }] }, false],
  ])('can be sent to %j: %s', (status, isSendable) => {
    expect(whyUnsendable({ requests: [], ...status }) === undefined).toBe(isSendable);
  });

  test('do not go with the answer about pushing uncommitted changes', () => {
    expect([undefined, 'Push nothing'].map((denial) => isReviewOfWork({ kind: 'review', denial }))).toEqual([
      true,
      false,
    ]);
  });
});
