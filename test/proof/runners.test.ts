// The runners of JavaScript that come from a registry. The other files here cover those of each language.
import { call, say } from '../../src/testing/index.ts';
import { useBelay } from '../support/belay.ts';
import { makeRepo } from '../support/repo.ts';
import { inShell, TOOLCHAIN_ENV } from '../support/toolchains.ts';

const belay = useBelay({ env: TOOLCHAIN_ENV });
const VERSIONS = { jest: '29.7.0', vitest: '2.1.9', mocha: '10.8.2' };
const TESTS = `const assert = require('node:assert');
const value = require('./value.json');
describe('the value', () => {
  it('is one', () => assert.equal(value, 1));
  it('is old', () => assert.equal(value, 0));
  it.skip('is later', () => {});
});
`;

test.each([
  ['jest', 'jest'],
  ['vitest', 'vitest --globals'],
  ['mocha', 'mocha --reporter dot *.test.js'],
])('the results of %s are read through a package script', async (runner, script) => {
  const manifest = {
    scripts: { test: `${script} && echo linted` },
    devDependencies: { [runner]: VERSIONS[runner] },
  };
  const repo = makeRepo({
    '.gitignore': 'node_modules\n',
    'package.json': JSON.stringify(manifest),
    'value.json': '1',
    'a.test.js': TESTS,
  });
  inShell(belay, repo, 'npm install --no-package-lock --no-audit');
  const write = (content) => call('write', { path: 'value.json', content });
  const steps = [write('2'), call('check'), write('{'), call('check'), write('1\n'), say('Done.')];
  const run = await belay.start(steps, { repo, verify: 'npm test', knownFailures: true });

  const counts = { passed: 1, failed: 1, skipped: 1 };
  expect((await run.reaches('done')).proof.tests).toEqual({ before: counts, after: counts });
  const [, broken, , unloadable] = run.results();
  expect(broken.text.match(/^✗ .*/gm)).toEqual(['✗ a.test.js › the value › is one']);
  expect([broken.isError, unloadable.isError]).toEqual([true, true]);
  expect((await run.events('check-ended')).at(-1).text).toContain('linted');
});
