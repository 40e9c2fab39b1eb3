import { BLANK_FORM, findProblems, toCampaignBody, toSessionBody } from '../../../src/web/page/start-form.ts';

const form = (fields) => ({ ...BLANK_FORM, task: 'Convert {unit}', repo: '~/shop', ...fields });

test('what is left blank is left to the configuration', () => {
  expect(toSessionBody(form({ verify: ' ' }))).toEqual({ task: 'Convert {unit}', repo: '~/shop' });
  expect(toSessionBody(form({ usd: ' 2.5', pr: true }))).toMatchObject({ budget: { usd: 2.5 }, pr: true });
});

test.each(['0', '-1', '$5', '1,5', 'Infinity'])('a budget of %s is refused', (usd) => {
  expect(Object.keys(findProblems(form({ usd })))).toEqual(['usd']);
});

test('a field that is not shown is neither checked nor sent', () => {
  const hidden = { each: '*.js', eachFrom: 'ls', script: 'codemod', mode: 'plan' };
  expect(findProblems(form({ parallel: 'two' }))).toEqual({});
  expect(toCampaignBody(form({ ...hidden, kind: 'campaign', source: 'planner' }))).toEqual({
    task: 'Convert {unit}',
    repo: '~/shop',
  });
});

test('each line is a glob, spaces and all, and a canary of 0 is sent', () => {
  const body = toCampaignBody(
    form({ kind: 'campaign', each: 'my src/*\n\n !*.md ', eachFrom: 'ls', canary: '0' }),
  );
  expect(body).toEqual({ task: 'Convert {unit}', repo: '~/shop', each: ['my src/*', '!*.md'], canary: 0 });
});
