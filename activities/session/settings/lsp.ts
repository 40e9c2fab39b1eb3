import * as z from 'zod';

/** The name of an entry is also the language id that its server is given. */
export const languageServers = z.record(
  z.string().min(1),
  z.strictObject({
    command: z.string().min(1),
    args: z.array(z.string()).default([]),
    extensions: z.array(z.string().regex(/^(\*?\.)?[^./\s]+$/, 'expected an extension such as .rb')).min(1),
    initializationOptions: z.record(z.string(), z.unknown()).optional(),
  }),
);
