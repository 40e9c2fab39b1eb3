import { addAssetEdits } from '../../../../activities/tools/lsp/assets.ts';
import { toChanges } from '../../../../activities/tools/lsp/changes.ts';
import { findMissingImports } from '../../../../activities/tools/lsp/missing-imports.ts';
import { listClashes } from '../../../../activities/tools/lsp/report.ts';
import { sha256 } from '../../../../activities/system/hash.ts';
import { workspace } from '../files/workspace.ts';

test('a file that moves keeps its styles and images, and other strings stay', async () => {
  const text = (to) => `import '${to}/a.css';\nnew URL("${to}/b.svg?raw", u);\nlog('./a.css');\n`;
  const { context } = workspace({ 'src/w/W.tsx': text('.'), 'src/w/a.css': '', 'src/w/b.svg': '' });
  const plan = { files: [], moves: [{ from: 'src/w/W.tsx', to: 'src/ui/W.tsx' }] };
  await addAssetEdits(plan, ['src/w/W.tsx'], context);
  expect((await toChanges(plan, context)).map(({ after }) => String(after))).toEqual([text('../w')]);
});

test('a new name that is in use already is pointed out', () => {
  const changes = [
    { path: '/w/a.js', before: Buffer.from('factors();\nconst f = (factor) => factor * rate;\n') },
  ];
  expect(listClashes('factor', changes, { root: '/w' }).slice(1)).toEqual([
    'a.js:2:const f = (factor) => factor * rate;',
  ]);
  expect(listClashes('scale', changes, { root: '/w' })).toEqual([]);
});

test.each([
  ['a.js', /a.js changed during this call/],
  ['node_modules/b.js', /belongs to a dependency/],
])('edits to %s are refused', async (path, message) => {
  const { context } = workspace({ 'a.js': 'newer', 'node_modules/b.js': 'old' });
  const files = [{ path, hash: sha256('old'), edits: [{ start: 0, end: 3, text: 'new' }] }];
  await expect(toChanges({ files, moves: [] }, context)).rejects.toThrow(message);
});

test('an import of a file that is gone is an error in plain JavaScript too', async () => {
  const text =
    "require('./gone');\n// require('./old')\nrequire('./b'), require('./c'), require('./' + d);\nimport e from './empty';\n";
  const { context } = workspace({ 'a.js': text, 'b.js': '', 'c/index.js': '', 'empty/other.js': '' });
  expect((await findMissingImports('a.js', context)).map(({ line }) => line)).toEqual([1, 4]);
});
