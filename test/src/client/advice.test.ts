import { renderReport } from '../../../src/client/report.ts';

const STATUS = {
  id: 'one',
  state: 'done',
  task: 'Do it.',
  steps: 1,
  minutes: 1,
  model: 'm',
  spent: { usd: 1, tokens: 1 },
};
const onForge = (status, events = []) =>
  renderReport({ ...STATUS, ...status }, undefined, events, [], 'forge');

test.each([
  ['The work is at refs/tip; belay merge takes it from there.', 'The work is at refs/tip.'],
  ['It was not moved. `belay sync` joins the two.', 'It was not moved.'],
  ['`eslint . --quiet` is slow. `belay set` changes it.', '`eslint . --quiet` is slow.'],
  ['That install failed. --setup replaces it.', 'That install failed.'],
  ['The checks run on the old ones, unless you pass --setup.', 'The checks run on the old ones.'],
  [
    '`npm test --silent` is flaky: it failed, then passed.',
    '`npm test --silent` is flaky: it failed, then passed.',
  ],
])('a pull request has what a warning says, and only the user its advice: %s', (text, fact) => {
  const events = [{ type: 'note', level: 'warning', text }];
  expect(onForge({}, events)).toContain(`- ${fact}\n`);
  expect(renderReport(STATUS, undefined, events)).toContain(`- ${text}\n`);
});

test("a campaign's result loses its advice there, and the words of a user or an agent lose nothing", () => {
  const text = 'Landed 2. 1 skipped: `belay report one` names them. It went without a sweep.';
  expect(onForge({ result: text, units: {} })).toContain('> Landed 2. 1 skipped. It went without a sweep.');
  expect(onForge({ task: text, result: text }).split(text)).toHaveLength(3);
});
