import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { syncWorkspace } from '../../../activities/workspace/index.ts';
import { describeConflicts } from '../../../workflows/protocol/conflicts.ts';
import { commitFiles, makeRepo } from '../../support/repo.ts';
import { filesIn, start } from './support.ts';

const lines = (name, more = '') => `${[1, 2, 3, 4, 5, 6].map((line) => `${name} ${line}\n`).join('')}${more}`;

test('a sync explains each kind of conflict, and what the base deleted stays deleted', async () => {
  const names = ['both', 'gone ü', 'dropped', 'apart', 'moved', 'replaced'];
  const s = await start(
    makeRepo({ ...Object.fromEntries(names.map((name) => [name, lines(name)])), bin: 'a\0' }),
  );
  await s.save({
    ...{ both: 'ours\n', added: 'ours\n', bin: 'ours\0', clash: 'file\n', dropped: null },
    ...{ 'gone ü': lines('gone ü', 'my edit\n'), replaced: lines('replaced', 'more\n') },
    ...{ apart: null, left: lines('apart'), moved: null, 'moved.ts': lines('moved') },
  });
  commitFiles(s.dir, { replaced: null });
  commitFiles(s.dir, {
    ...{
      both: 'theirs\n',
      added: 'theirs\n',
      bin: 'theirs\0',
      'clash/x': 'x\n',
      dropped: lines('dropped', 'x\n'),
    },
    ...{ 'gone ü': null, 'replaced/y': 'y\n', apart: null, right: lines('apart'), moved: null },
  });

  const synced = await syncWorkspace(s.ws, s.checkpoint);
  const text = describeConflicts(synced);
  expect(text.match(/^- [^.]*/gm)).toEqual([
    '- apart: you renamed it to left, and the other side to right',
    '- bin: both sides changed it',
    '- clash: you have a file here, and the other side a folder',
    '- dropped: you deleted it, and the other side changed it',
    '- gone ü: you changed it, and the other side deleted it',
    '- moved: you renamed it to moved',
    '- replaced: you changed this file, and the other side replaced it with a folder',
    '- Resolve the conflict markers in added, which both sides added',
    '- Resolve the conflict markers in both, which both sides changed',
  ]);
  expect(text).toContain('It is binary, so it has no markers');
  expect(text).toContain('\n    +my edit\n');
  expect(filesIn(s.dir, synced.checkpoint)).toEqual([
    'added',
    'bin',
    'both',
    'clash/x',
    `clash~${s.checkpoint}`,
    'dropped',
    'left',
    'replaced/y',
    'right',
  ]);
  expect(existsSync(join(s.root, 'gone ü'))).toBe(false);
});

test('the bare paths that version 1 stored are still told, with no claim of markers', () => {
  expect(describeConflicts({ conflicts: ['a', 'b'] })).toMatch(/^There were conflicts in a, b\. Resolve any/);
  expect(describeConflicts({ conflicts: [] })).toBeUndefined();
});
