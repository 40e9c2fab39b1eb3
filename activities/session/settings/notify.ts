import * as z from 'zod';

const url = z.url({ protocol: /^https?$/, error: 'expected an http or https URL' });

export const notifySettings = z
  .strictObject({
    webhook: url.regex(/^[^/]*\/\/[^/@]*(\/|$)/, 'expected a URL with no user name or password'),
    command: z.string().min(1),
    /** Where links lead, when the worker is not on the machine that runs `belay ui`. */
    uiUrl: url,
  })
  .partial();
