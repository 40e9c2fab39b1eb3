import * as z from 'zod';

/** `mcp__NAME__` must leave a tool's name some room. */
export const serverName = z.string().min(1).max(48, "a server's name may have 48 characters");

const milliseconds = z
  .int()
  .min(1000, 'is in milliseconds, and at least 1000')
  .max(2 ** 31 - 1);
/** People write ports and switches without quotes. */
const word = z.union([z.string(), z.number(), z.boolean()], 'expected text');

export const serverFields = z
  .strictObject({
    type: z.enum(['stdio', 'http', 'streamable-http', 'sse']),
    command: z.string().min(1),
    args: z.array(word),
    env: z.record(z.string(), word),
    cwd: z.string().min(1),
    url: z.string().min(1),
    headers: z.record(z.string(), word),
    timeout: milliseconds,
    startupTimeout: milliseconds,
    disabled: z.boolean(),
  })
  .partial();

export const serverSchema = serverFields.superRefine(({ type, command, url, disabled }, context) => {
  const isLocal = type ? type === 'stdio' : !url;
  if (disabled || (isLocal ? command && !url : url && !command)) return;
  const wanted = type ? `a ${isLocal ? '"command"' : '"url"'} for its type` : 'a "command" or a "url"';
  context.addIssue({ code: 'custom', message: `needs ${wanted}, and never both` });
});

export type ServerConfig = z.output<typeof serverSchema>;
