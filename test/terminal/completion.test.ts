import { rmSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { mentionOf, mentionsIn } from '../../activities/conversation/prompt/mentions.ts';
import { listFiles } from '../../src/conversation/files.ts';
import { menuOf, press } from '../../src/terminal/composer.ts';
import { NO_INPUT, textOf } from '../../src/terminal/input.ts';
import { PathIndex } from '../../src/terminal/path-index.ts';
import { makeRepo, writeFiles } from '../support/repo.ts';

const FILES = [
  'README.md',
  'docs/cart/notes.md',
  'my docs/Größe 1.md',
  'src/cart.ts',
  'src/chart.ts',
  'test/a.ts',
];

/** Presses keys, of which a quoted one is text. */
function type(...keys) {
  const index = new PathIndex(FILES);
  const sources = { commands: [], findPaths: (query) => index.find(query) };
  let composer = { input: NO_INPUT, selected: 0 };
  const intents = keys.flatMap((name) => {
    const typed = name.startsWith?.('"') ? { name: 'typed', text: name.slice(1, -1) } : { name };
    const [next, intent] = press(composer, name.text ? name : typed, { sources });
    composer = next;
    return intent ?? [];
  });
  return {
    text: textOf(composer.input),
    intents,
    menu: menuOf(composer, sources).menu.map(({ label }) => label),
  };
}

test('a name that begins with the letters comes before one that only holds them', () => {
  expect(type('"see @cart"').menu).toEqual([
    'docs/cart/',
    'src/cart.ts',
    'docs/cart/notes.md',
    'src/chart.ts',
  ]);
});

test.each([
  [['"see @scht"', 'tab'], 'see @src/chart.ts '],
  [['"@cart"', 'down', 'return'], '@src/cart.ts '],
  [['"@GRÖß"', 'tab'], '@"my docs/Größe 1.md" '],
  [['"@my"', 'tab', '"gr"', 'tab'], '@"my docs/Größe 1.md" '],
  [['"fix  now"', 'alt+b', 'left', '"@read"', 'tab', '"!"'], 'fix @README.md !now'],
])('%j completes to %j, and sends nothing', (keys, text) => {
  expect(type(...keys)).toMatchObject({ text, intents: [] });
});

test.each(['ann@src', 'mail a.b+c@', '!echo @src', '@src/cart.ts:10', '@zzz'])('%j opens no menu', (text) => {
  expect(type(`"${text}"`).menu).toEqual([]);
});

test.each([
  [['"see @src/cart.ts"'], 'see @src/cart.ts'],
  [['"ask @cart"', 'escape'], 'ask @cart'],
  [[{ name: 'pasted', text: 'ask @cart' }], 'ask @cart'],
])('after %j, Enter sends the words as they are', (keys, text) => {
  expect(type(...keys, 'return').intents).toEqual([{ kind: 'submit', text }]);
});

test('a search that is narrowed and widened again finds what a fresh one does', () => {
  const files = Array.from({ length: 500 }, (_, at) => `p${at % 7}/m${at % 31}/file${at}.ts`);
  const index = new PathIndex(files);
  for (const query of ['f', 'f4', 'f49', 'f4', 'p3/', ''])
    expect(index.find(query)).toEqual(new PathIndex(files).find(query));
  expect(index.find('file499')).toEqual(['p2/m3/file499.ts']);
});

test('the session reads any completed path as that very path', () => {
  const name = fc.string({ unit: fc.constantFrom(...`a.é語 ,;:()'"\`\\!?@\n\x1b1-`), minLength: 1 });
  const isRead = fc.property(name, (path) => {
    expect(mentionsIn(`See ${mentionOf(path)} now`)).toMatchObject([{ path }]);
  });
  fc.assert(isRead, { seed: 1, numRuns: 500 });
  expect(mentionsIn('@"a b":3-4, @c. ann@d')).toMatchObject([
    { path: 'a b', offset: 3, limit: 2 },
    { path: 'c' },
  ]);
});

test('new files are listed, ignored and deleted ones are not, and a namesake is told apart', async () => {
  const repo = makeRepo({ '.gitignore': '*.log\n', 'a.md': '', 'gone.md': '', 'sub/a.md': '' });
  writeFiles(repo, { '新 しい.md': '', 'x.log': '' });
  rmSync(join(repo, 'gone.md'));
  const files = await listFiles({ options: { repo: join(repo, 'sub') } });
  expect(files.sort()).toEqual(['../a.md', '.gitignore', 'sub/a.md', '新 しい.md']);
});
