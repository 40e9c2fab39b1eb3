import { fingerprintFailures } from '../../../activities/store/transcript/results.ts';

test('two runs of a check fail in the same way, whatever their ids, their order and their other lines', () => {
  const of = (log, name = 'ci') => fingerprintFailures([name], [log]);
  const first = of('On runner alpha\nFAIL adds in job 12ab\nFAIL sorts after 3 tries\n');
  expect(of('On runner beta\nFAIL sorts after 4 tries\nFAIL adds in job 99cd\n')).toBe(first);
  expect(of('On runner alpha\nFAIL adds in job 12ab\n')).not.toBe(first);
  expect(of('', 'lint')).not.toBe(of(''));
});
