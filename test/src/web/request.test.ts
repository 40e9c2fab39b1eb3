import { parse } from '../../../src/web/routes/request.ts';
import { campaignOptions } from '../../../workflows/protocol/campaign.ts';
import { sessionInput } from '../../../workflows/protocol/session.ts';

const schema = sessionInput.extend(campaignOptions.shape);
const NOT_UNDERSTOOD = 'The request was not understood. If Belay has been updated, reload the page.';

test.each([
  [{ repo: '' }, 'Repository cannot be empty.'],
  [{ task: undefined }, 'Task is missing.'],
  [{ budget: { usd: null } }, 'Budget in dollars must be a number.'],
  [
    { parallel: 1.5, canary: -1 },
    'Units at a time must be a whole number.\nUnits before a review must be at least 0.',
  ],
  [{ maxUsdPerUnit: 0 }, 'Max usd per unit must be more than 0.'],
  [{ mode: 'fast' }, 'Mode must be one of plan, ask, auto.'],
  [{ verifyTimeout: 'soon' }, 'Verify timeout must be a duration such as 90s, 15m or 1h30m.'],
  [{ task: ' ' }, 'Task is not valid.'],
  [{ colour: 'red' }, NOT_UNDERSTOOD],
])('a body with %j is refused in words for a person', (fields, message) => {
  expect(() => parse(schema, { task: 'Do it', repo: '.', ...fields })).toThrow(new Error(message));
});

test('a body that is no JSON is not understood', () => {
  expect(() => parse(schema, undefined)).toThrow(NOT_UNDERSTOOD);
});
