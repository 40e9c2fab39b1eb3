import { parseAnswer, promptFor } from '../../src/cli/prompt.ts';
import { render } from '../../src/cli/text.ts';
import { answersView } from '../../src/cli/views/request.ts';
import { choicesOf } from '../../src/conversation/choices.ts';
import { currentDetails } from '../../workflows/reports/temporal-ui.ts';

const detailsWith = (request) =>
  currentDetails({
    state: 'waiting',
    steps: 1,
    spent: { usd: 0, tokens: 0 },
    budget: {},
    plan: [],
    requests: [request],
  });

test.each([
  [{ kind: 'tool' }, 'Approve', 'Deny', 'Approve? y, n (deny) [what to do instead]: '],
  [{ kind: 'plan' }, 'Approve', 'Deny', 'Approve? y, n (deny) [what to do instead]: '],
  [{ kind: 'budget' }, 'Renew', 'Stop the session', 'Renew? y, n (stop the session): '],
  [{ kind: 'fault' }, 'Try again', 'Stop the session', 'Try again? y [advice], n (stop the session): '],
  [
    { kind: 'stuck', denial: 'Skip them' },
    'Try again',
    'Skip them',
    'Try again? y [advice], n (skip them): ',
  ],
])('every view offers the same choices for %j', (fields, allow, deny, prompt) => {
  const request = { id: 'q7mx', session: 's', summary: 'Something', detail: '', ...fields };
  expect(choicesOf(request).map(({ label }) => label)).toEqual([allow, deny]);
  expect(promptFor(request)).toBe(prompt);
  expect(render(answersView('s', request))).toMatch(
    new RegExp(`${allow} +belay approve s q7mx.*${deny} +belay deny s q7mx`, 's'),
  );
  expect(detailsWith(request)).toMatch(new RegExp(`"allow"\`: ${allow}.*"deny"\`: ${deny}`));
});

test('every view offers to allow all edits, and only on a request that has that to offer', () => {
  const plain = { id: 'q7mx', session: 's', kind: 'tool', remember: ['edit(./a)'] };
  const request = { ...plain, offersAllEdits: true };
  const answer = { decision: 'allow', allEdits: true };
  expect(choicesOf(request).slice(3)).toEqual([{ label: 'Allow all edits', ...answer }]);
  expect(promptFor(request)).toContain('e (allow all edits)');
  expect(parseAnswer(request, 'e')).toEqual(answer);
  expect(render(answersView('s', request))).toMatch(/Allow all edits +belay approve s q7mx --all-edits/);
  expect([choicesOf(plain).length, parseAnswer(plain, 'e')]).toEqual([3, undefined]);
});

test('the command for a new total names the limits that are spent', () => {
  const request = { id: 'q7mx', session: 's', kind: 'budget', renewal: { steps: 2, minutes: 5 } };
  expect(render(answersView('s', request))).toMatch(/belay budget s --steps N --minutes N$/m);
});
