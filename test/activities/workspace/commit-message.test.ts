import { commitMessage } from '../../../activities/workspace/commit-message.ts';

const LONG = 'move every caller of the old HTTP client over to the new one, and keep the retries as they are';
const subject = (facts) => commitMessage({ account: '', session: 's', ...facts }).split('\n')[0];

test('a message has the task as its subject, the account as its body, and the session', () => {
  expect(commitMessage({ task: '# fix the tests.\nMore', account: 'Did it.\0\n', session: 's' })).toBe(
    'Fix the tests\n\nDid it.\n\nBelay-Session: s\n',
  );
});

test.each([
  ['convert {unit} to ESM', 'src/a.js', undefined, 'Convert src/a.js to ESM'],
  ['{unit} needs types', 'parser', undefined, 'parser needs types'],
  ['add a test', 'a', undefined, 'Add a test (a)'],
  [LONG, 'billing', undefined, 'Move every caller of the old HTTP client over to the new one,… (billing)'],
  [
    `${LONG} in {unit}`,
    'auth',
    undefined,
    'Move every caller of the old HTTP client over to the new one, an… (auth)',
  ],
  ['convert to ESM', 'a.js', 'refactor({unit}): {summary}', 'refactor(a.js): convert to ESM'],
  ['convert {unit}', 'a.js', 'chore: {summary}', 'chore: convert a.js'],
  ['convert', 'a.js', 'chore: {summary}', 'chore: convert (a.js)'],
  ['fix {unit}', '$& {summary}\nx', undefined, 'Fix $& {summary} x'],
  [LONG, 'x'.repeat(80), '{unit}: {summary}', `${'x'.repeat(80)}: move every caller of th…`],
])('the subject for "%s" names the unit %j (template: %s)', (task, unit, template, expected) => {
  expect(subject({ task, unit, template })).toBe(expected);
});

test.each([
  ['refactor({unit}): {summary}', 'refactor: fix it'],
  ['[{unit}] {summary}', 'fix it'],
  ['{unit}: {summary}', 'fix it'],
  ['{summary}\n\nSigned-off-by: x', 'fix it Signed-off-by: x'],
])('with no unit, the template %j leaves it out and stays one line', (template, expected) => {
  expect(subject({ task: 'fix it', template })).toBe(expected);
});

test("the task may close an issue, and the agent's account may not", () => {
  expect(commitMessage({ task: 'Fix #1', account: 'Closes #\x002, @ann.', session: 's' })).toBe(
    'Fix #1\n\nCloses #\u200B2, @\u200Bann.\n\nBelay-Session: s\n',
  );
});
