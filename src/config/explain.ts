import { diffChars } from 'diff';
import type * as z from 'zod';
import { clip } from '../../workflows/protocol/text.ts';
import { jsonSchema } from './schema.ts';

type Path = (string | number)[];
type Schema = z.core.JSONSchema._JSONSchema | undefined;

/** Turns a zod issue into a message that says how to fix the file. */
export function explain(issue: z.core.$ZodIssue): { path: Path; message: string }[] {
  const path = issue.path.filter((key) => typeof key !== 'symbol');
  if (issue.code === 'invalid_key') return issue.issues.flatMap((inner) => explain({ ...inner, path }));
  if (issue.code !== 'unrecognized_keys') {
    const wantsSwitch = issue.code === 'invalid_type' && path.join() === 'sandbox';
    const message = wantsSwitch ? 'expected an object, such as { "enabled": false }' : issue.message;
    return [{ path, message: `${path.join('.') || 'the file'}: ${message.replace(/^Invalid \w+: /, '')}` }];
  }

  const schema = path.reduce<Schema>(child, jsonSchema());
  return issue.keys.map((key) => ({
    path: [...path, key],
    message: `unknown key "${clip([...path, key].join('.'), 100)}". ${advice(key, schema)}`,
  }));
}

/** A repository wrote this text, and must not be able to disguise it on a terminal. */
export function printable(text: string): string {
  return text.replace(/(?! )[\p{C}\p{Z}]/gu, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
}

function advice(key: string, schema: Schema): string {
  const known = keysOf(schema);
  const parent = known.find((name) => keysOf(child(schema, name)).includes(key));
  const meant = parent ? `${parent}.${key}` : nearest(key, known);
  return meant ? `Did you mean "${meant}"?` : `The keys here are ${known.join(', ')}.`;
}

function nearest(key: string, known: string[]): string | undefined {
  // Two swapped letters are one slip, though they count as two edits.
  const letters = (word: string): string => [...word.toLowerCase()].sort().join('');
  const reordered = known.find((name) => letters(name) === letters(key));
  if (reordered) return reordered;
  const maxEditLength = Math.min(4, Math.ceil(key.length / 2));
  const scored = known.flatMap((name) => {
    const changes = diffChars(key, name, { ignoreCase: true, maxEditLength });
    const edits = changes?.reduce(
      (sum, { added, removed, count }) => sum + (added || removed ? count : 0),
      0,
    );
    return edits === undefined ? [] : [{ name, edits }];
  });
  return scored.sort((a, b) => a.edits - b.edits)[0]?.name;
}

function child(schema: Schema, key: string | number): Schema {
  if (typeof schema !== 'object') return undefined;
  if (typeof key === 'number') return Array.isArray(schema.items) ? schema.items[key] : schema.items;
  return schema.properties?.[key] ?? schema.additionalProperties;
}

function keysOf(schema: Schema): string[] {
  return typeof schema === 'object' ? Object.keys(schema.properties ?? {}) : [];
}
