import fc from 'fast-check';
import { parseLeniently } from '../../../activities/model/json.ts';

test.each([
  ['{"text": "a\tb\r\nc"}', { text: 'a\tb\r\nc' }],
  ['{"list": [1, "x,]",\n],}', { list: [1, 'x,]'] }],
  [JSON.stringify('{"path":"a"}'), { path: 'a' }],
])('%j can mean only one thing', (json, input) => {
  expect(parseLeniently(json)).toEqual(input);
});

test.each([
  '{"a": "b',
  '{"a": 1',
  '{"a": "\\d+"}',
  '{"a": "b\\\nc"}',
  '{"a": "say "hi""}',
  '{}{}',
  "{'a': 1}",
  '[1]',
  'null',
  '"text"',
])('%j is not guessed at', (json) => expect(parseLeniently(json)).toBeUndefined());

test('raw tabs and line breaks lose nothing, and no cut-off input is made whole', () => {
  const text = fc.string({
    unit: fc.constantFrom('a', 't', 'n', '\t', '\n', '"', '\\', ',', '}', ']', '🙂'),
  });
  const property = fc.property(fc.array(text), fc.nat(), (texts, cut) => {
    const raw = JSON.stringify({ texts }).replace(
      /\\./g,
      (escape) => ({ '\\t': '\t', '\\n': '\n' })[escape] ?? escape,
    );
    expect(parseLeniently(raw)).toEqual({ texts });
    expect(parseLeniently(raw.slice(0, cut % raw.length))).toBeUndefined();
  });
  fc.assert(property, { seed: 15, numRuns: 500 });
});

test('a megabyte of escaped quotes with no end is given up on', () => {
  expect(parseLeniently(`{"a": "${'\\"'.repeat(500_000)}`)).toBeUndefined();
});
