import * as z from 'zod';
import { settingsSchema } from '../../activities/session/settings/index.ts';

/** `$schema` is for editors. */
export const fileSchema = settingsSchema.extend({ $schema: z.string().optional() });

/** The contents of config.schema.json. */
export function jsonSchema(): z.core.JSONSchema.BaseSchema {
  return {
    ...z.toJSONSchema(fileSchema, { io: 'input', target: 'draft-7' }),
    title: 'Belay configuration',
    allowComments: true,
    allowTrailingCommas: true,
  };
}
