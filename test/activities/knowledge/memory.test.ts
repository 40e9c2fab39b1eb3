import { readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { readLessons } from '../../../activities/conversation/extract-facts.ts';
import { learn } from '../../../activities/knowledge/memory/facts.ts';
import { FileMemory } from '../../../activities/knowledge/memory/file-memory.ts';
import { storeMemory } from '../../../activities/knowledge/memory/open.ts';
import { mostRelevant } from '../../../activities/knowledge/memory/recall.ts';
import { FileStore } from '../../../activities/store/file-store.ts';
import { makeFolder, writeFiles } from '../../support/repo.ts';

const textsIn = async (memory) => (await memory.read()).facts.map(({ text }) => text).sort();

describe.each([
  ['files', async () => new FileMemory(join(makeFolder(), 'memory'))],
  ['a store', async () => storeMemory(await FileStore.open(makeFolder()), 'memory/a')],
])('memory in %s', (_, open) => {
  test('keeps a fact once, masked, until a newer one replaces it', async () => {
    const memory = await open();
    const lesson = (text, replaces) =>
      learn(memory, { text, source: 'a: "b"', replaces }, ['hunter2hunter2']);
    const [old] = await Promise.all([
      lesson('Use npm.'),
      lesson('Use npm.'),
      lesson('---\nKey: hunter2hunter2'),
    ]);
    expect((await lesson('use  NPM', [old.id])).id).toBe(old.id);
    expect(await textsIn(memory)).toEqual(['--- Key: [secret]', 'Use npm.']);
    const fact = await lesson('Use pnpm.', [old.id, '../unknown']);
    expect(await textsIn(memory)).toEqual(['--- Key: [secret]', 'Use pnpm.']);
    expect((await memory.read()).facts).toContainEqual(fact);
    await expect(lesson(' ')).rejects.toThrow('empty');
    await expect(lesson('x'.repeat(1001))).rejects.toThrow('may have 1000 characters');
  });
});

test('a file that a person has saved is read, or the cause is named', async () => {
  const folder = makeFolder();
  writeFiles(folder, {
    'a.MD': '\uFEFF\r\n---\r\nDate: 2030-01-31\r\nSource: Sam\r\n---\r\n\r\nOne.\r\nTwo.\r\n',
    'b.txt': 'No header.\n',
    'c.md': '---\ndate: 01/02/2030\n---\nWhen?',
    'd.md': '\n',
    'a.md~': 'A backup.',
  });
  utimesSync(join(folder, 'b.txt'), 0, 0);
  const memory = new FileMemory(folder);
  expect(await memory.read()).toEqual({
    facts: [
      { id: 'a', text: 'One.\nTwo.', date: '2030-01-31T00:00:00.000Z', source: 'Sam' },
      { id: 'b', text: 'No header.', date: '1970-01-01T00:00:00.000Z', source: 'the user' },
    ],
    problems: [expect.stringMatching(/c\.md.*01\/02\/2030/), expect.stringMatching(/d\.md.*empty/)],
  });
  await memory.delete('a');
  expect(readdirSync(folder)).not.toContain('a.MD');
});

test("learning a fact again does not undo a person's edit of it", async () => {
  const memory = new FileMemory(makeFolder());
  const { id } = await learn(memory, { text: 'Port 1.', source: 's' }, []);
  writeFiles(memory.folder, { [`${id}.md`]: 'Port 2.' });
  await learn(memory, { text: 'Port 1.', source: 's' }, []);
  expect(await textsIn(memory)).toEqual(['Port 1.', 'Port 2.']);
});

test.each([
  'NONE',
  '',
  'Sure! I learned a lot.',
  '[{"fact": "Cut o',
  '["bare"]',
  '{"fact": "x"}',
  '[{"fact": " "}]',
])('the answer %j teaches nothing', (answer) => expect(readLessons(answer)).toEqual([]));

test('an answer may stand in a code fence, and may hold one', () => {
  expect(readLessons('Here:\n```json\n[{"fact": "A."}]\n```')).toEqual([{ fact: 'A.', replaces: [] }]);
  expect(readLessons('[{"fact": "Fence with ```ts, not ```js."}]')).toHaveLength(1);
});

test('when not all facts fit, those about the task come first', () => {
  const facts = ['Use pnpm.', 'Tabs, not spaces.', 'Migrations need Docker.'].map((text, id) => ({
    id,
    text,
    date: '2030-01-31',
  }));
  expect(mostRelevant(facts, 'add a migration', 75).map(({ id }) => id)).toEqual([2, 0]);
});
