import { AjvJsonSchemaValidator } from '@modelcontextprotocol/client/validators/ajv';
import type { ToolSchema } from '../../model/types.ts';
import { follow, listOf } from '../coerce.ts';

// One schema that the model's API refuses would fail every request of the session, so each is checked first.

const MAX_CHARACTERS = 64_000;
const MAX_NESTING = 8;
const PROPERTY_NAME = /^[\w.-]{1,64}$/;

type Schema = Record<string, unknown>;

interface Fields {
  properties: Schema;
  required: unknown[];
}

/** The schema as the APIs take it: an object, with no choice at its root. Throws if it cannot be made one. */
export function adaptSchema(schema: unknown): ToolSchema['input_schema'] {
  if (!isSchema(schema) || (schema.type ?? 'object') !== 'object')
    throw new Error('its input is not an object');
  if (JSON.stringify(schema).length > MAX_CHARACTERS)
    throw new Error(`its schema is longer than ${MAX_CHARACTERS} characters`);

  const { properties, required } = fieldsOf(schema, schema, 0);
  const badName = Object.keys(properties).find((name) => !PROPERTY_NAME.test(name));
  if (badName !== undefined) throw new Error(`models refuse a parameter named ${JSON.stringify(badName)}`);

  const adapted: ToolSchema['input_schema'] = { ...schema, type: 'object', properties, required };
  for (const keyword of ['$schema', '$id', '$ref', 'anyOf', 'oneOf', 'allOf']) delete adapted[keyword];
  if (required.length === 0) delete adapted.required;
  new AjvJsonSchemaValidator().getValidator(adapted as object);
  return adapted;
}

/** The fields of all branches together. This accepts more than the original did; the tool itself still checks. */
function fieldsOf(schema: Schema, root: Schema, depth: number): Fields {
  if (depth > MAX_NESTING)
    throw new Error(`its root has choices or references more than ${MAX_NESTING} deep`);
  const branches = (list: unknown): Fields[] =>
    listOf(list)
      .filter(isSchema)
      .map((branch) => fieldsOf(branch, root, depth + 1));
  const own = {
    properties: isSchema(schema.properties) ? schema.properties : {},
    required: listOf(schema.required),
  };
  const always = [own, ...branches(schema.allOf), ...branches([resolveRef(schema.$ref, root)])];
  const choices = [...branches(schema.anyOf), ...branches(schema.oneOf)];
  const inEveryChoice = choices[0]?.required.filter((name) =>
    choices.every(({ required }) => required.includes(name)),
  );

  const forms = new Map<string, Map<string, unknown>>();
  for (const [name, form] of [...always, ...choices].flatMap(({ properties }) => Object.entries(properties)))
    forms.set(name, (forms.get(name) ?? new Map<string, unknown>()).set(JSON.stringify(form), form));
  return {
    properties: Object.fromEntries([...forms].map(([name, seen]) => [name, either([...seen.values()])])),
    required: [...new Set([...always.flatMap(({ required }) => required), ...(inEveryChoice ?? [])])],
  };
}

function either(forms: unknown[]): unknown {
  return forms.length === 1 ? forms[0] : { anyOf: forms };
}

function resolveRef(ref: unknown, root: Schema): unknown {
  if (typeof ref !== 'string') return undefined;
  const found = follow(ref, root);
  if (!ref.startsWith('#/') || !found) throw new Error(`its schema refers to ${ref}, which it does not hold`);
  return found;
}

function isSchema(value: unknown): value is Schema {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
