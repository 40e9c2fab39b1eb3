// Models often send a value in the wrong JSON type. Where the schema leaves only one reading, this takes it.
import * as z from 'zod';
import { isObject, parseJson } from '../model/json.ts';

export type JsonSchema = Record<string, unknown>;

/** Deeper values are left as they are. This also ends a schema that refers to itself. */
const MAX_DEPTH = 16;

const jsonSchemas = new WeakMap<z.ZodType, JsonSchema>();

export function jsonSchemaOf(schema: z.ZodType): JsonSchema {
  const json = jsonSchemas.get(schema) ?? z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' });
  jsonSchemas.set(schema, json);
  return json;
}

/**
 * Reads a number, boolean, array or object that was sent as a string, and drops a null that stands for an optional
 * field. What the schema allows is never changed, and what has no plain reading is left for validation to refuse.
 */
export function coerce(value: unknown, root: JsonSchema): unknown {
  function visit(given: unknown, schema: unknown, depth: number): unknown {
    const forms = formsOf(schema, root);
    if (!forms || depth > MAX_DEPTH) return given;
    const read = typeof given === 'string' && !allows(forms, given) ? readString(given) : given;
    const [form, ...others] = forms.filter((one) => allows([one], read));
    if (!form) return given;
    if (others.length > 0) return read;
    if (Array.isArray(read)) {
      const tuple = listOf(form.prefixItems);
      return read.map((item, index) => visit(item, tuple[index] ?? form.items, depth + 1));
    }
    if (!isObject(read)) return read;
    const fields = Object.entries(read).flatMap(([key, item]) => {
      const field = fieldOf(form, key);
      const isLeftOut = !listOf(form.required).includes(key) && standsForNothing(item, field, root);
      return isLeftOut ? [] : [[key, visit(item, field, depth + 1)]];
    });
    return Object.fromEntries(fields);
  }
  return visit(value, root, 0);
}

/** Whether `value` is a null, or the word for one, where the schema has no use for it. */
export function standsForNothing(value: unknown, schema: unknown, root: JsonSchema): boolean {
  if (value !== null && value !== 'null') return false;
  const forms = formsOf(schema, root);
  return forms !== undefined && !allows(forms, value) && !allows(forms, null);
}

export function keysOf(schema: JsonSchema): string[] {
  return isObject(schema.properties) ? Object.keys(schema.properties) : [];
}

function fieldOf({ properties, patternProperties, additionalProperties }: JsonSchema, key: string): unknown {
  if (isObject(properties) && Object.hasOwn(properties, key)) return properties[key];
  return patternProperties ? undefined : additionalProperties;
}

/** The alternatives of a schema, each with a `type`. Undefined if it may allow a value of any type. */
function formsOf(schema: unknown, root: JsonSchema): JsonSchema[] | undefined {
  const forms: JsonSchema[] = [];
  const pending = new Set([schema]);
  // A set's iterator also visits what is added meanwhile, and each only once.
  for (const one of pending) {
    if (!isObject(one)) return undefined;
    const branches = typeof one.$ref === 'string' ? [follow(one.$ref, root)] : listOf(one.anyOf ?? one.oneOf);
    if (one.type !== undefined) forms.push(one);
    else if (branches.length === 0) return undefined;
    else for (const branch of branches) pending.add(branch);
  }
  return forms;
}

/** What a reference such as `#/$defs/item` leads to. */
export function follow(ref: string, root: JsonSchema): unknown {
  const [start, ...steps] = ref.split('/');
  if (start !== '#') return undefined;
  return steps.reduce<unknown>((at, step) => (isObject(at) ? at[step] : undefined), root);
}

function allows(forms: JsonSchema[], value: unknown): boolean {
  const type = value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;
  return forms.some((form) => {
    const types = [form.type].flat();
    if (type === 'null' && form.nullable === true) return true;
    return types.includes(type) || (types.includes('integer') && Number.isInteger(value));
  });
}

function readString(text: string): unknown {
  const value = parseJson(/^(true|false)$/i.test(text) ? text.toLowerCase() : text);
  // A long id would lose digits.
  return typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER ? undefined : value;
}

export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}
