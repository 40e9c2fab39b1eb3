import fc from 'fast-check';
import { defuse } from '../../../activities/system/defuse.ts';
import { forEachMegabyte } from '../../support/hostile.ts';

test.each([
  'cc @|ann, (@|org/team) and _@|bob_',
  'Fixes #|12, closes !|3 and GH-|4.',
  'fixes owner/repo#|12 and owner/repo!|13',
  'Closes https://github.com/o/r/issues/|12, http://git.test:3000/sub/o/r/pulls/|3#issuecomment-4',
  '[it](https://github.com/o/r/pull/|12/files)',
  '&#64;|ann &commat;|bob &#x40;|&#97;nn \\@|cy &#96;@|di',
  '&num;|12 &#35;|12 \\#|12 #|&#49;2 GH\\-|4 https://g.test/o/r/issues&sol;|5',
  '/|close\r\n  /|lgtm cancel\n/|ok-to-test',
])('a mention, a reference or a command gets a space at each bar: %j', (text) => {
  expect(defuse(text.replaceAll('|', ''))).toBe(text.replaceAll('|', '\u200B'));
});

test.each([
  'ann@example.com, pkg@1.2, `@types/node` and a @ b',
  '# Title, #12ab34, C#, it&#39;s, wow!12, high-12',
  '/usr/bin/env\n/a.txt\nand /close',
  'https://npm.test/@scope/pkg#12 test/unit/issues/12.js',
  '\uFEFFé\r\n\uD800',
])('other text stays byte for byte: %j', (text) => expect(defuse(text)).toBe(text));

test('a mention is spared after an opening backtick, but not after a closing one', () => {
  expect(defuse('`@ann` (`@bob`) `code`@cy')).toBe('`@ann` (`@bob`) `code`@\u200Bcy');
});

test('it only adds spaces, and a second pass adds none', () => {
  const unit = fc.constantFrom(...'@#!/\\`&;_.a1 \n', 'gh-', '&#64;', '&#49;', '/r/issues/', 'http://a');
  const property = fc.property(fc.string({ unit, maxLength: 12 }), (text) => {
    const once = defuse(text);
    return once.replaceAll('\u200B', '') === text && defuse(once) === once;
  });
  fc.assert(property, { seed: 4, numRuns: 5000 });
});

test('a megabyte of hostile text is defused to its end, and loses nothing', async () => {
  const pieces = [' ', '\n', '@a ', '#1', 'a!1', '/a', '\\', '&#1', 'http://a', `#${'1'.repeat(1e6)}`];
  await forEachMegabyte(pieces, (text) => {
    const defused = defuse(`${text} @ann`);
    expect(defused.slice(-5)).toBe('@\u200Bann');
    expect(defused.replaceAll('\u200B', '') === `${text} @ann`).toBe(true);
  });
});
