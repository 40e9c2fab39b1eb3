import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import {
  readGeneralInstructions,
  readLocalInstructions,
} from '../../../activities/conversation/prompt/instructions/brief.ts';
import { importsIn } from '../../../activities/conversation/prompt/instructions/imports.ts';
import { readUserInstructions } from '../../../activities/conversation/prompt/instructions/user.ts';
import { makeFolder, writeFiles } from '../../support/repo.ts';
import { policy as policyWith } from '../permissions/policy.ts';

/** A user's home that holds their checkout and, in Belay's home, a workspace with `files`. */
function setUp(files, { uncommitted = {}, home = {}, ...rules } = {}) {
  const userHome = makeFolder();
  const [belayHome, checkout] = [join(userHome, '.belay'), join(userHome, 'repo')];
  const root = join(belayHome, 'workspaces/one/files');
  for (const folder of [root, checkout]) mkdirSync(folder, { recursive: true });
  writeFiles(root, files);
  writeFiles(checkout, { ...files, ...uncommitted });
  writeFiles(userHome, home);
  const policy = policyWith({ root, checkout, userHome, belayHome, ...rules });
  const general = async () => {
    const userInstructions = await readUserInstructions(belayHome, userHome, async () => policy);
    return readGeneralInstructions({ userInstructions }, policy);
  };
  return { ...policy, policy, general };
}

const textsOf = ({ sections }) => sections.map((section) => section.slice(section.indexOf('\n') + 1));

test("the user's own file comes first, then the repository's files and rules, whatever their case, BOM and line ends", async () => {
  const { general } = setUp(
    {
      'agents.MD': '\uFEFFShared.\r\nTwo lines.\r\n',
      'CLAUDE.md': 'Another version of the same.',
      '.Claude/claude.md': 'Hidden.',
      '.Claude/Rules/deep/er/style.MD': '\uFEFF---\r\ntitle: Style\r\n---\r\nA rule.',
      '.Claude/Rules/notes.txt': 'No rule.',
    },
    { uncommitted: { 'CLAUDE.local.md': 'Local.' }, home: { '.claude/CLAUDE.md': 'Mine.' } },
  );
  expect(await general()).toMatchObject({
    sections: [
      "# Instructions for all of the user's repositories, from ~/.claude/CLAUDE.md\nMine.",
      '# Instructions for this repository, from agents.MD\nShared.\nTwo lines.',
      '# Instructions for this repository, from .Claude/claude.md\nHidden.',
      '# Instructions for this repository, from CLAUDE.local.md\nLocal.',
      '# Instructions for this repository, from .Claude/Rules/deep/er/style.MD\nA rule.',
    ],
    warnings: [],
  });
});

test("AGENTS.md in Belay's home stands in for the user's CLAUDE.md, and may import from the open part of the home", async () => {
  const home = {
    '.belay/AGENTS.md': 'Mine. @~/style.md @config.json',
    '.belay/config.json': '{}',
    '.claude/CLAUDE.md': 'No.',
    'style.md': 'Tabs.',
  };
  const found = await setUp({}, { home }).general();
  expect(textsOf(found)).toEqual(['Mine. @~/style.md @config.json', 'Tabs.']);
  expect(found.warnings).toEqual([
    '@config.json, which ~/.belay/AGENTS.md imports, was left out of the instructions, because the agent may not read it.',
  ]);
});

test('an import is relative to the file that makes it', async () => {
  const { general } = setUp({
    'CLAUDE.md': 'See @README and (@Docs/A.md#top).',
    README: 'Read me.',
    'docs/a.md': 'A: @my\\ b.md, @../README',
    'docs/my b.md': 'B.',
  });
  const found = await general();
  expect([found.given.files, found.warnings]).toEqual([
    ['CLAUDE.md', 'README', 'docs/a.md', 'docs/my b.md'],
    [],
  ]);
});

test.each([
  [{ 'CLAUDE.md': '@AGENTS.md\n' }, ['Once.']],
  [{ '.claude/CLAUDE.md': '@../agents.md' }, ['Once.']],
  [{ 'CLAUDE.md': '@AGENTS.md\nAnd more.' }, ['Once.', '@AGENTS.md\nAnd more.']],
])('AGENTS.md is given once beside %j', async (files, texts) => {
  const found = await setUp({ 'AGENTS.md': 'Once.', ...files }).general();
  expect([textsOf(found), found.warnings]).toEqual([texts, []]);
});

test('code, comments and addresses hold no imports', () => {
  const text = [
    'Mail me@a.md, or `cat @b.md`, or ``a ` @c.md``. **@one.md**',
    '````md\n```\n@d.md\n```\n````',
    '~~~\n@e.md\n~~~',
    '    @f.md',
    '<!-- @g.md\n\n@h.md -->',
    '- A list\n\n    @two.md',
    'A stray ` and @three.md.',
  ];
  expect(importsIn(text.join('\n\n'))).toEqual(['one.md', 'two.md', 'three.md']);
});

test.each(['`', '`a``', ' @', '<!--', '> ', '@.', '\n'])(
  '100,000 characters of %j are scanned at once',
  (piece) => {
    const start = performance.now();
    importsIn(piece.repeat(100_000 / piece.length));
    expect(performance.now() - start).toBeLessThan(1000);
  },
);

test('a package, a person or a decorator after an @ is just text', async () => {
  const found = await setUp({
    'AGENTS.md': 'Use @types/node, @/lib/x and @app.route. Ask @alice. @license',
    LICENSE: 'MIT',
  }).general();
  expect([found.given.files, found.warnings]).toEqual([['AGENTS.md'], []]);
});

test('an import cannot read what the agent may not, and each refusal is named', async () => {
  const mentions = [
    'secret/a.md',
    'link.md',
    '~/.ssh/id',
    '~/.tool/token',
    '~/.belay/config.json',
    '~/repo/.env',
  ];
  const { general, root, userHome } = setUp(
    { 'AGENTS.md': mentions.map((path) => `- @${path}`).join('\n'), 'secret/a.md': 'SECRET' },
    {
      deny: ['read(secret/**)'],
      uncommitted: { '.env': 'SECRET' },
      home: { '.ssh/id': 'SECRET', '.tool/token': 'SECRET', '.belay/config.json': 'SECRET' },
    },
  );
  symlinkSync(join(userHome, '.ssh/id'), join(root, 'link.md'));
  const found = await general();
  expect(JSON.stringify(found)).not.toMatch(new RegExp(`SECRET|${root}`));
  expect(found.warnings).toEqual(
    mentions.map(
      (path) =>
        `@${path}, which AGENTS.md imports, was left out of the instructions, because the agent may not read it.`,
    ),
  );
});

test("of the checkout's ignored files, only Markdown is read, and only for another file of the checkout", async () => {
  const { general, checkout } = setUp(
    { 'AGENTS.md': 'Ours. @./.env @private.md' },
    {
      uncommitted: {
        '.env': 'SECRET',
        'private.md': 'SECRET',
        'CLAUDE.local.md': 'Local. @.env @notes.md',
        'notes.md': 'Notes.',
      },
    },
  );
  mkdirSync(join(checkout, '.claude'));
  symlinkSync('../.env', join(checkout, '.claude/CLAUDE.md'));
  expect(textsOf(await general())).toEqual(['Ours. @./.env @private.md', 'Local. @.env @notes.md', 'Notes.']);
});

test('an import that is missing, circular, binary or too deep is named', async () => {
  const chain = Object.fromEntries([1, 2, 3, 4, 5, 6].map((n) => [`${n}.md`, `Hop ${n} @${n + 1}.md`]));
  const { general } = setUp({
    'AGENTS.md': 'Top @gone.md @a.md @logo.png @1.md',
    'a.md': 'A @AGENTS.md',
    'logo.png': 'P\0',
    ...chain,
  });
  const found = await general();
  expect(textsOf(found).at(-1)).toBe('Hop 5 @6.md');
  expect(found.warnings.map((text) => text.replace(/, which.*because/, ':'))).toEqual([
    '@gone.md: there is no such file.',
    'AGENTS.md: the imports go in a circle.',
    '@logo.png: it is not text.',
    '6.md: imports go 5 deep at most.',
  ]);
});

test('neither a long file nor too much in all is cut in silence', async () => {
  const long = 'x'.repeat(150_000);
  const found = await setUp({
    'AGENTS.md': `@a.md @b.md @c.md ${long}`,
    'a.md': long.slice(60_000),
    'b.md': long.slice(60_000),
    'c.md': 'Fits.',
  }).general();
  expect(textsOf(found).map(({ length }) => length)).toEqual([100_000, 90_000, 5]);
  expect(found.warnings).toEqual([
    expect.stringContaining('AGENTS.md has 150018 characters'),
    expect.stringMatching(/^b.md.*200000 characters/),
  ]);
});

test.each([
  'paths:\n  - "src/**/*.{ts,tsx}"',
  'Paths: lib/**, src/**/*.{ts,tsx}',
  'paths:\n  - **/*.tsx',
  'paths: *.tsx',
  'paths: [./src/]',
])('a rule with %j arrives once, with the first file that it covers', async (header) => {
  const { general, policy } = setUp({ '.claude/rules/ui.md': `---\n${header}\n---\nUse hooks.` });
  const after = (given, file) =>
    readLocalInstructions(policy, given, { folders: [], files: [file], rules: [] });
  const start = await general();
  const other = await after(start.given, 'docs/a.md');
  const first = await after(other.given, 'src/ui/A.TSX');
  const second = await after(first.given, 'src/b.tsx');
  expect([start, other, first, second].map(textsOf)).toEqual([[], [], ['Use hooks.'], []]);
});

test('a rule whose header cannot be read holds everywhere, and a loop of links among the rules ends', async () => {
  const { general, root } = setUp({ '.claude/rules/a.md': '---\npaths: [a\n---\nAlways.' });
  symlinkSync('.', join(root, '.claude/rules/again'));
  expect(textsOf(await general())).toEqual(['Always.']);
});

test("a folder's instructions do not repeat what the model has", async () => {
  const { general, policy } = setUp(
    { 'AGENTS.md': 'Top.', 'pkg/CLAUDE.md': 'Here. @../AGENTS.md' },
    { uncommitted: { 'pkg/CLAUDE.local.md': 'Mine.' } },
  );
  const cues = { folders: ['pkg', 'pkg/src'], files: [], rules: [] };
  const found = await readLocalInstructions(policy, (await general()).given, cues);
  expect([textsOf(found), found.folders]).toEqual([['Here. @../AGENTS.md', 'Mine.'], ['pkg']]);
});
