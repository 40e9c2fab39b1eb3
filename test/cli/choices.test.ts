import { promptFor } from '../../src/cli/prompt.ts';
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
