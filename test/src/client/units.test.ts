import { render } from '../../../src/cli/text.ts';
import { eventView } from '../../../src/cli/views/event.ts';
import { ownUnitView, progressView, unitListView } from '../../../src/cli/views/units.ts';
import { groupParked } from '../../../src/client/failures.ts';
import { renderReport } from '../../../src/client/report.ts';

const parked = (name, note) => ({ name, state: 'parked', note });
const RED = 'verify exited with status 1: ';

test('parked units are grouped by how they failed, whatever their names, paths and numbers', () => {
  const groups = groupParked([
    parked('d.js', `${RED}TypeError: rows.map is not a function`),
    parked('src/a.ts', `It was sent back 3 times, and still: ${RED}src/a.ts(3,14): error TS2345 after 12ms`),
    parked('b', `${RED}b.test.ts(120,1): error TS2345 after 7.5ms`),
    parked('c (old)', `${RED}c (old)(9,9): error TS2345 after 1ms`),
    parked('e.ts', `${RED}e.ts(3,14): error TS2304 after 12ms`),
    parked('f.js', 'conflicts with a.js in x.js'),
    parked('g.js', 'It was sent back 3 times, and still: conflicts in y.js, z.js'),
    { name: 'h.js', state: 'pending', note: 'conflicts in y.js' },
  ]);
  expect(groups.map(({ failure, units }) => [failure, units.map(({ name }) => name)])).toEqual([
    ['verify exited with status N: …(N): error TS2345 after Nms', ['src/a.ts', 'b', 'c (old)']],
    ['conflicts with work that has landed', ['f.js', 'g.js']],
    [`${RED}TypeError: rows.map is not a function`, ['d.js']],
    [`${RED}e.ts(3,14): error TS2304 after 12ms`, ['e.ts']],
  ]);
});

test('the list has state, cost and reason, and no name can act on the terminal', () => {
  const free = { usd: 0, tokens: 0 };
  const view = unitListView('c', [
    { name: 'a.js', state: 'landed', byScript: true, landedWith: ['b.js'], spent: free },
    { name: 'b.js', state: 'landed', note: 'It changed nothing.', session: 'c.1', spent: free },
    { ...parked('\x1b[2J', 'red'), escalated: true, session: 'c.2', spent: { usd: 1.5, tokens: 9 } },
  ]);
  expect(render(view).replace(/ +$/gm, '').split('\n')).toEqual([
    'landed     a.js       $0.00       by script; together with b.js',
    'unchanged  b.js       $0.00  c.1',
    'parked     \\u{1b}[2J  $1.50  c.2  escalated; red',
    '',
    '1 parked: red',
    '  \\u{1b}[2J',
    '',
    'Try again  belay retry c [UNIT…] --message "…"',
    'Leave out  belay skip c [UNIT…]',
  ]);
});

test('a unit that changed nothing is not passed off as landed', () => {
  const event = { type: 'units', state: 'landed', units: [{ name: 'a.js', unchanged: true }] };
  expect(render(eventView(event))).toBe('✓ a.js unchanged ');
  expect(render(progressView({ total: 4, landed: 3, unchanged: 2 }, {}))).toMatch(
    / 3 of 4 landed \(2 of them unchanged\)$/,
  );
  expect(render(ownUnitView({ name: 'a.js', state: 'landed', reason: 'It changed nothing.' }))).toBe(
    'a.js · unchanged',
  );
});

test.each([
  [['a', 'b'], undefined, 'verify of a, b'],
  [[...'abcdefg'], undefined, 'verify of a, b, c, d, e and 2 more'],
  [[...'abcdefg'], 30, 'verify of a, b, c, d, e and 32 more'],
  [['a', '2 more'], undefined, 'verify of a, 2 more'],
])("a landing's run is labelled with its units (%#)", (units, moreUnits, label) => {
  const run = { check: 'verify', command: 'npm test', units, moreUnits };
  expect(render(eventView({ type: 'check-started', ...run }))).toBe(`● ${label}: npm test`);
  expect(render(eventView({ type: 'check-ended', ...run, passed: true }))).toBe(`✓ ${label} passed`);
});

test('the report sums a thousand units up', () => {
  const many = (length, unit) => Array.from({ length }, (_, at) => unit(`u${at}.js`));
  const units = [
    ...many(700, (name) => ({ name, state: 'landed', byScript: true })),
    ...many(198, (name) => ({ name, state: 'landed', unchanged: true })),
    ...many(100, (name) => ({ ...parked(name, `${RED}${name} is broken`), escalated: true })),
    { name: 'x.js', state: 'landed', landedWith: ['y.js'] },
    { name: 'y.js', state: 'landed', landedWith: ['x.js'] },
  ];
  const status = {
    id: 'c',
    state: 'done',
    task: '',
    steps: 1,
    minutes: 1,
    model: 'm',
    spent: { usd: 1, tokens: 1 },
  };
  const report = renderReport(status, undefined, [], units);
  expect(report).toContain(
    [
      '- 702 of 1000 landed a change',
      '- 700 landed by script, with no model call',
      '- 2 landed only together with others',
      '- 100 escalated to another model',
      '- 198 changed nothing',
      '- 100 did not land',
    ].join('\n'),
  );
  expect(report).toContain('- 100 units: verify exited with status 1: … is broken');
  expect(report).toContain('landed only together\n\n- `x.js`, `y.js`\n\n');
  expect(report).toContain('- and 148 more, which `belay units` lists');
  expect(report.split('\n').length).toBeLessThan(150);
  expect(renderReport(status, undefined, [], units, 'forge')).toContain('- and 148 more\n');
});
