// Models are trained on other agents' tools, and use those names whatever the schema says.
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { isObject } from '../model/json.ts';
import { coerce, jsonSchemaOf, keysOf, standsForNothing } from './coerce.ts';

type Fields = Record<string, unknown>;

/**
 * By each key that a model may send: the real key that it stands for, or a schema that turns its value into real
 * keys. A real key may be listed too, to take other forms of its value. A schema that depends on the other keys is
 * given as a function of them.
 */
export type Synonyms = Record<string, string | z.ZodType<Fields> | ((given: Fields) => z.ZodType<Fields>)>;

/** For a key that has no bearing on what the call does. */
export const IGNORED = z.unknown().transform(() => ({}));

/** For a key that is harmless with this one value, since the tool does that anyway. */
export function ignoredIf(value: string | number | boolean, error?: string): z.ZodType<Fields> {
  return z.literal(value, { error }).transform(() => ({}));
}

export function millisecondsFor(secondsKey: string): z.ZodType<Fields> {
  return z.number().transform((ms) => ({ [secondsKey]: ms / 1000 }));
}

/** For a choice whose values have other names too. */
export function choiceFor(key: string, values: Record<string, string>): z.ZodType<Fields> {
  return z.string().transform((value) => ({ [key]: Object.hasOwn(values, value) ? values[value] : value }));
}

/** An object's schema that also takes `synonyms` and plain values. Its JSON Schema shows neither. */
export function withSynonyms<Output>(schema: z.ZodType<Output>, synonyms: Synonyms): z.ZodType<Output> {
  return z.preprocess((given, context) => {
    return isObject(given) ? normalize(given, schema, synonyms, context) : given;
  }, schema);
}

function normalize(given: Fields, schema: z.ZodType, synonyms: Synonyms, context: z.RefinementCtx): Fields {
  const json = jsonSchemaOf(schema);
  const keys = keysOf(json);
  const found = new Map<string, { value: unknown; givenAs: string }>();
  for (const [name, sent] of Object.entries(given)) {
    const listed = Object.hasOwn(synonyms, name) ? synonyms[name] : undefined;
    const synonym = typeof listed === 'function' ? listed(given) : listed;
    // Some models send every key that they know, with null for those that they do not use.
    if (sent === null && (synonym !== undefined || keys.includes(name))) continue;
    const fields = coerce(translate(name, sent, synonym ?? name, context), json) as Fields;
    for (const [key, value] of Object.entries(fields)) {
      const earlier = found.get(key);
      if (!earlier) found.set(key, { value, givenAs: name });
      else if (!isDeepStrictEqual(earlier.value, value)) {
        const message = `${earlier.givenAs} and ${name} contradict each other. Give only ${key}.`;
        context.addIssue({ code: 'custom', message });
      }
    }
  }
  return Object.fromEntries([...found].map(([key, { value }]) => [key, value]));
}

function translate(
  name: string,
  sent: unknown,
  synonym: string | z.ZodType<Fields>,
  context: z.RefinementCtx,
): Fields {
  if (typeof synonym === 'string') return { [synonym]: sent };
  const json = jsonSchemaOf(synonym);
  if (standsForNothing(sent, json, json)) return {};
  const { data = {}, error } = synonym.safeParse(coerce(sent, json));
  for (const { message, path } of error?.issues ?? [])
    context.addIssue({ code: 'custom', message, path: [name, ...path] });
  return data;
}
