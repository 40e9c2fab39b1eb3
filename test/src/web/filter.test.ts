import { matcherOf } from '../../../src/web/page/filter.ts';

const ROWS = [
  { id: 'a', state: 'failed', task: 'Add a feed', repo: '/code/blog' },
  { id: 'b', state: 'done', task: 'Fix the failed upload', repo: '/code/blog' },
  { id: 'c', state: 'running', task: 'Upload the feed', repo: '/code/shop' },
];

test.each([
  ['', 'abc'],
  ['blog failed', 'a'],
  ['  FEED   Blog ', 'a'],
  ['failed', 'a'],
  ['failed running', 'ac'],
  ['"failed"', 'b'],
  ['“the failed', 'b'],
  ['upload the', 'bc'],
  ['"upload the"', 'c'],
  ['shop done', ''],
])('the filter %j finds %j', (filter, ids) => {
  expect(ROWS.filter(matcherOf(filter)).map(({ id }) => id)).toEqual([...ids]);
});
