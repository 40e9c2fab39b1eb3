import { findInTests } from '../../../activities/proof/findings/tests.ts';

const testFile = (helper) => `const check = require('${helper}');\ntest('it', () => {\n  check(1);\n});\n`;
const HELPER = 'module.exports = (value) => assert(value);\n';
const WITH_IMPORT = "module.exports = require('./real');\n";

test.each([
  ['moved unchanged', HELPER, HELPER, []],
  ['moved and changed', HELPER, 'module.exports = () => {};\n', ['test/a.test.js', 'test/check.js']],
  [
    'moved to where its own imports lead elsewhere',
    WITH_IMPORT,
    WITH_IMPORT,
    ['test/a.test.js', 'test/check.js'],
  ],
])(
  'following a helper that has %s is a finding only if the helper may now differ',
  (_, before, after, paths) => {
    const edits = [
      { path: 'test/a.test.js', before: testFile('./check'), after: testFile('./support/check.js') },
      { path: 'test/check.js', before },
      { path: 'test/support/check.js', after },
    ];
    expect(
      findInTests({ edits, paths: ['test/a.test.js', 'test/check.js'] }).found.map(({ path }) => path),
    ).toEqual(paths);
  },
);
