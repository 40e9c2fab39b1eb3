import * as z from 'zod';
import { duration } from '../../../workflows/protocol/options.ts';

const host = z.string().regex(/^([\w.-]+|\[[\da-f:.]+\])(:\d{1,5})?$/i, {
  error:
    "expected the remote's host, such as git.example.com or git.example.com:3000, with no scheme or path",
});

export const forgeSettings = z.record(
  host,
  z.strictObject({
    kind: z.enum(['github', 'gitea']),
    apiUrl: z
      .url({ protocol: /^https?$/, error: 'expected an http or https URL' })
      .regex(/^[^/]*\/\/[^/@]*(\/|$)/, 'expected a URL with no user name or password')
      .optional(),
    poll: duration.optional(),
  }),
);

export type Forges = z.infer<typeof forgeSettings>;
