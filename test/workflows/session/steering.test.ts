import { checks, failures, repetition } from '../../../workflows/session/steering.ts';

/** A step for each word. A word that starts with + changes files, with ! fails, and with ~ waits. */
const traces = (words) =>
  words.split(' ').map((word, index) => ({
    step: index + 1,
    summary: word,
    fingerprints: [word],
    changedFiles: word.startsWith('+'),
    failed: word.startsWith('!'),
    waited: word.startsWith('~'),
  }));

test.each([
  ['a a', undefined],
  ['x a a a', { level: 'nudge', since: 2 }],
  ['a a a a a', { level: 'stuck', since: 1 }],
  ['a b a b a b', { level: 'nudge' }],
  ['a b c a b c a b c', { level: 'nudge' }],
  ['+do +undo +do +undo +do +undo +do +undo +do +undo', { level: 'stuck' }],
  ['+same !test +same !test +same !test', { level: 'nudge' }],
])('going round in circles: %s', (words, trouble) => {
  expect(repetition(traces(words))).toEqual(trouble && expect.objectContaining(trouble));
});

test.each([
  ['tests rerun after different edits', '!test +1 !test +2 !test +3 !test +4 !test +5 !test'],
  ['polling a job', '~job ~job ~job ~job ~job ~job'],
  ['sleeping between looks', 'status ~sleep status ~sleep status ~sleep status ~sleep status'],
  ['a command that changes something each time', '+next +next +next +next +next +next'],
])('honest repetition trips nothing: %s', (_, words) => {
  expect([repetition(traces(words)), failures(traces(words))]).toEqual([undefined, undefined]);
});

test('a run of failing calls is nudged at five and stuck at ten', () => {
  const failing = (count) =>
    failures(traces(Array.from({ length: count }, (_, index) => `!${index}`).join(' ')))?.level;
  expect([4, 5, 10].map(failing)).toEqual([undefined, 'nudge', 'stuck']);
});

test('a check may fail in new ways for longer than in the same way', () => {
  const level = (ways) =>
    checks({ failedChecks: [...ways].map((fingerprint, step) => ({ step, check: 'verify', fingerprint })) })
      ?.level;
  expect(['abcdefg', 'abb', 'abbb', 'abcdefgh'].map(level)).toEqual([undefined, 'nudge', 'stuck', 'stuck']);
});
