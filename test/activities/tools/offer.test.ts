import { offerTools } from '../../../activities/tools/external/offer.ts';
import { adaptSchema } from '../../../activities/tools/external/schema.ts';

const text = { type: 'string' };
const namesOf = (...names) =>
  offerTools(
    { kind: 'mcp', name: 'my.server' },
    names.map((name) => ({ name, description: '', schema: {}, repeatable: false })),
  ).tools.map(({ offer }) => offer.name);

test('names that models refuse become distinct ones that they take, the same every time', () => {
  const long = 'x'.repeat(200);
  const names = namesOf('a.b', 'a_b', 'c/d', `${long}1`, `${long}2`);
  expect(names.slice(1, 3)).toEqual(['mcp__my_server__a_b', 'mcp__my_server__c_d']);
  expect(new Set(names).size).toBe(5);
  for (const name of names) expect(name).toMatch(/^mcp__my_server__[\w-]{1,48}$/);
  expect(namesOf(`${long}2`)).toEqual([names[4]]);
});

test('a choice at the root becomes one object that requires only what every branch does', () => {
  const $defs = { byId: { properties: { kind: { const: 'id' }, id: text }, required: ['kind', 'id'] } };
  const byName = { properties: { kind: { const: 'name' }, name: text }, required: ['kind', 'name'] };
  const allOf = [{ properties: { org: text }, required: ['org'] }];
  expect(adaptSchema({ $defs, allOf, anyOf: [{ $ref: '#/$defs/byId' }, byName] })).toEqual({
    $defs,
    type: 'object',
    properties: { org: text, kind: { anyOf: [{ const: 'id' }, { const: 'name' }] }, id: text, name: text },
    required: ['org', 'kind'],
  });
});

test.each([
  [{ type: 'array' }, /not an object/],
  [{ properties: { 'filter[id]': text } }, /filter\[id\]/],
  [{ properties: { id: { type: 'str' } } }, /str/],
  [{ $ref: '#/$defs/gone' }, /does not hold/],
  [{ $defs: { loop: { $ref: '#/$defs/loop' } }, $ref: '#/$defs/loop' }, /deep/],
])('the schema %j is refused before a model sees it', (schema, reason) => {
  expect(() => adaptSchema(schema)).toThrow(reason);
});
