import { mkdirSync, symlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import { skillsSection } from '../../../activities/conversation/prompt/skills.ts';
import { listSkills, skillFolders } from '../../../activities/knowledge/skills/catalog.ts';
import { route } from '../../../activities/knowledge/skills/route.ts';
import { describeSkill } from '../../../activities/knowledge/skills/skill.ts';
import { makeFolder, writeFiles } from '../../support/repo.ts';

const PLAIN = '---\nname: a\ndescription: Use when: testing\n---\nOne.\nTwo.\n';

function folder(files) {
  const root = makeFolder();
  writeFiles(root, files);
  return root;
}

const skill = (name, more = {}) => ({
  name,
  description: 'D.',
  file: '/s/SKILL.md',
  body: '',
  globs: [],
  keywords: [],
  manual: false,
  ...more,
});

test.each([
  ['a colon in its description', 'a/SKILL.md', PLAIN],
  ['a BOM and CRLF', 'a/SKILL.md', `\uFEFF${PLAIN.replaceAll('\n', '\r\n')}`],
  ['other letter cases', 'a/skill.md', PLAIN.replace('name: a', 'Name: A')],
  ['no name, in a category', 'group/a/SKILL.md', `\n${PLAIN.replace('name: a\n', '')}`],
])('a skill with %s is loaded', async (_, path, text) => {
  const { skills, problems } = await listSkills(folder({ [`.claude/skills/${path}`]: text }), makeFolder());
  expect(skills[0]).toMatchObject({ name: 'a', description: 'Use when: testing', body: 'One.\nTwo.' });
  expect(problems).toEqual([]);
});

test('no skill is skipped in silence', async () => {
  const outside = folder({ 'SKILL.md': PLAIN });
  const repo = folder({
    '.belay/skills/README.md': 'Not a skill.',
    '.belay/skills/empty/notes.txt': '',
    '.belay/skills/loose.md': PLAIN,
    '.belay/skills/mute/SKILL.md': '---\nname: mute\n---\n',
    '.belay/skills/yaml/SKILL.md': '---\ndescription: [\n---\n',
  });
  symlinkSync('nowhere', join(repo, '.belay/skills/gone'));
  symlinkSync(outside, join(repo, '.belay/skills/out'));
  const { problems } = await listSkills(repo, makeFolder());
  expect(
    problems.map(({ path, reason }) => `${relative(join(repo, '.belay/skills'), path)}: ${reason}`),
  ).toEqual([
    'empty: it has no SKILL.md.',
    'gone: it is a link that leads nowhere.',
    'loose.md: a skill is a folder of its own, with a SKILL.md in it.',
    'mute/SKILL.md: its description is missing, or is not text.',
    'out/SKILL.md: it is a link that leads out of the repository.',
    expect.stringMatching(/^yaml\/SKILL.md: its header is not valid YAML/),
  ]);
});

test("the repository's skill beats the user's, which beats Belay's, and a link to one is no rival", async () => {
  const repo = folder({ '.agents/skills/a/SKILL.md': PLAIN });
  mkdirSync(join(repo, '.claude'));
  symlinkSync('../.agents/skills', join(repo, '.claude/skills'));
  const user = folder({
    '.belay/skills/a/SKILL.md': PLAIN,
    '.claude/skills/test/SKILL.md': PLAIN.replace('name: a', ''),
  });
  const { skills, shadowed } = await listSkills(repo, user);
  expect(skills.map(({ name, origin }) => `${name} ${origin}`)).toEqual([
    'a repository',
    'test user',
    'explain built-in',
    'refactor built-in',
    'review built-in',
  ]);
  expect(shadowed).toHaveLength(2);
});

test("a repository's link opens no folder outside it", async () => {
  const [repo, outside] = [folder({ '.claude/x': '' }), folder({ 'a/SKILL.md': PLAIN })];
  symlinkSync(outside, join(repo, '.claude/skills'));
  expect((await skillFolders(repo, makeFolder())).filter((path) => path.startsWith(outside))).toEqual([]);
});

test('globs and keywords may be a list or a line, and may stand under metadata', async () => {
  const text = '---\ndescription: D.\nglobs: *.{ts,tsx}, db/**\nmetadata:\n  keywords: [c++, 404]\n---\n';
  const { skills } = await listSkills(folder({ '.belay/skills/a/SKILL.md': text }), makeFolder());
  expect(skills[0]).toMatchObject({ globs: ['*.{ts,tsx}', 'db/**'], keywords: ['c++', '404'] });
});

test.each([
  ['/ship v2\nthanks', ['ship']],
  ['Port it to C++, then /SHIP.', ['ship', 'cpp']],
  ['see /ship/a, /ship.txt and a/ship', []],
  ['look at @db/1.sql:10', ['sql']],
  ['ship the abc++ thing', []],
  ['done, and /done', ['done']],
  ['done', []],
])('%j loads %j', (message, names) => {
  const skills = [
    skill('cpp', { keywords: ['c++'] }),
    skill('ship', { manual: true, keywords: ['ship'] }),
    skill('sql', { globs: ['*.sql'] }),
    skill('done', { keywords: ['done'] }),
  ];
  expect(route(skills, { messages: [message], files: [] }, ['done']).map((one) => one.skill.name)).toEqual(
    names,
  );
});

test('arguments are put in as they are', () => {
  expect(describeSkill(skill('a', { body: 'Do $ARGUMENTS.' }), '$& it')).toContain('Do $& it.');
});

test('neither a long skill nor many skills are cut in silence', () => {
  expect(describeSkill(skill('a', { body: 'x'.repeat(40_000) }))).toContain('Read the rest from /s/SKILL.md');
  const many = Array.from({ length: 100 }, (_, at) => skill(`s${at}`, { description: 'x'.repeat(1000) }));
  expect(skillsSection(many)).toMatch(/^[^]{24000,26000}- s99$/);
});
