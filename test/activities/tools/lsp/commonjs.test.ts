import { findJoints } from '../../../../activities/tools/lsp/commonjs.ts';
import { workspace } from '../files/workspace.ts';

/** `F` marks each `f` that is part of a joint. */
test.each([
  'module.exports = { F, g: f }',
  'module.exports = { F: F }',
  'module.exports = { F() { f(); } }',
  'exports.F = function F() {}; exports.f(); other.f = f',
  'module.exports.F = F',
  "var F = require('./a').F; var g = require('fs').f",
  "const { F } = require('../a'); const o = { f }",
  "const a = require('./a'); const { F } = a; { const { f } = options }",
  "const a = require('./a'); a.F(); b.f()",
  "const { f } = require('path')",
])('the two sides of an export or an import are found in %s', async (marked) => {
  const { context } = workspace({ 'a.js': marked.replaceAll('F', 'f') });
  const joints = await findJoints('f', ['a.js'], context);
  const offsets = joints.flatMap(({ offsets }) => offsets).sort((a, b) => a - b);
  expect(offsets).toEqual([...marked.matchAll(/F/g)].map(({ index }) => index));
});
