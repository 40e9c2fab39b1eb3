import { strayedFiles } from '../../../activities/campaign/strayed.ts';
import { saveList } from '../../../activities/store/units.ts';
import { makeCampaign } from './fixture.ts';

const filesOf = (text, ...paths) => Object.fromEntries(paths.map((path) => [path, text]));
const CHANGED = ['lib/c.js', 'src/a.ts', 'src/b.js'];

test.each([
  [
    'the file of a glob, under any extension',
    { name: 'src/a.js' },
    ['lib/c.js', 'src/b.js'],
    { each: ['*'] },
  ],
  ['the folder that a command printed', { name: 'src/' }, ['lib/c.js'], { eachFrom: 'ls' }],
  ['anything, if a command printed no path', { name: 'TICKET-1' }, [], { eachFrom: 'ls' }],
  ['the files that the planner gave', { name: 'src/b.js', files: ['./src/a.js', 'lib/'] }, ['src/b.js'], {}],
  ['the paths in a name and a detail', { name: 'Port b.js', detail: 'Also `lib/c.js`.' }, ['src/a.ts'], {}],
  ['a mentioned path that it left alone', { name: 'Docs', detail: 'Only docs/d.md, not lib' }, CHANGED, {}],
  ['anything, if the planner named no path', { name: 'Tidy', detail: 'Names, e.g. in and/or.' }, [], {}],
])('a unit may change %s', async (_, unit, strayed, campaign) => {
  const files = filesOf('old\n', 'src/b.js', 'lib/c.js', 'docs/d.md');
  const { work, change } = await makeCampaign({ files, campaign });
  const { base, commit } = change(filesOf('new\n', ...CHANGED));
  const { hash } = await saveList(work.store, [{ after: [], ...unit }]);
  const offer = { id: 'unit', assignment: { kind: 'listed', index: 0 }, files: { base, checkpoint: commit } };
  expect(await strayedFiles(work, offer, hash)).toEqual(strayed);
});
