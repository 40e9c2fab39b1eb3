import * as z from 'zod';
import { isObject } from '../model/json.ts';
import { coerce, jsonSchemaOf, keysOf, listOf, type JsonSchema } from './coerce.ts';
import type { SessionTool } from './session/context.ts';
import { withSynonyms, type Synonyms } from './synonyms.ts';

export type ParsedCall<Input = unknown> = { tool: SessionTool<Input>; input: Input } | { problem: string };

/** Every built-in tool that has a `path` takes these for it. */
const PATH_SYNONYMS: Synonyms = { file_path: 'path', filePath: 'path', absolute_path: 'path' };

/** A call's input as it will run. Summaries, hooks and permission all go by this, and never by what was sent. */
export function parseInput<Input>(tool: SessionTool<Input>, given: unknown): ParsedCall<Input> {
  const { input, externalSchema, synonyms } = tool;
  const schema = externalSchema ?? jsonSchemaOf(input);
  const parsed = externalSchema
    ? input.safeParse(coerce(given, externalSchema))
    : withSynonyms(input, { ...(keysOf(schema).includes('path') && PATH_SYNONYMS), ...synonyms }).safeParse(
        given,
      );
  if (parsed.success) return { tool, input: parsed.data };
  const faults = z.prettifyError(parsed.error);
  const keys = listKeys(schema) || 'none';
  return { problem: `The input does not fit the schema of ${tool.name}:\n${faults}\nValid keys: ${keys}.` };
}

/** Such as `units: [{name, after?}], note?`. */
function listKeys({ properties, required }: JsonSchema): string {
  const fields = Object.entries(isObject(properties) ? properties : {}).map(([key, field]) => {
    const inner = isObject(field) && isObject(field.items) && listKeys(field.items);
    return `${key}${listOf(required).includes(key) ? '' : '?'}${inner ? `: [{${inner}}]` : ''}`;
  });
  return fields.join(', ');
}
