import { matches, newId } from '../../src/client/ids.ts';
import { renderReport } from '../../src/client/report.ts';

test.each([
  ['Fix the failing tests, please', /^fix-failing-tests-\w{4}$/],
  ["Répare l'été", /^repare-lete-\w{4}$/],
  ['修复测试', /^task-\w{4}$/],
  ['x'.repeat(500), /^x{28}-\w{4}$/],
])('an id is short and plain, whatever the task (%#)', (task, id) => {
  expect(newId(task)).toMatch(id);
});

test.each([
  ['fix', ['fix']],
  ['fix-', ['fix-2']],
  ['fix-2.', ['fix-2.explore-1']],
  ['f', ['fix', 'fix-2']],
])('the prefix %s means %j', (prefix, ids) => {
  const statuses = [{ id: 'fix' }, { id: 'fix-2' }, { id: 'fix-2.explore-1', parent: 'fix-2' }];
  expect(matches(statuses, prefix)).toEqual(ids);
});

describe('a report', () => {
  const spent = { usd: null, tokens: 1200 };
  const status = {
    id: 'fix',
    state: 'done',
    task: 'Fix it',
    result: 'Fixed',
    steps: 2,
    minutes: 1,
    model: 'm',
    spent,
  };
  const verify = (passed, baseline) => ({
    type: 'check-ended',
    check: 'verify',
    command: 'make',
    passed,
    baseline,
  });

  test('says what was checked, and never shows an unknown price as $0', () => {
    const report = renderReport(status, undefined, [verify(false, true), verify(true)]);
    expect(report).toContain('- `make` passed (before the work it failed)\n');
    expect(report).toContain('price unknown, 1,200 tokens');
  });

  test('does not let a pass stand for files that changed after it', () => {
    const report = renderReport(status, undefined, [verify(true), { type: 'checkpoint', checkpoint: 'c' }]);
    expect(report).toContain('`make` passed, but files have changed since');
  });

  test("keeps the model's text from hiding the rest, loading a picture or posing as a section", () => {
    const result = '<!--\n![x](y)\n\n## What was checked\n```';
    const paths = [{ path: 'a`b\n.js', status: 'added' }];
    const report = renderReport({ ...status, result }, { files: 1, insertions: 1, deletions: 0, paths }, []);
    expect(report).toContain('> \\<!--\n> !\\[x](y)\n> \n> ## What was checked\n> ```\n\n## What changed');
    expect(report).toContain('- `` a`b .js `` (added)');
  });
});
