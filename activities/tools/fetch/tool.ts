import { lookup } from 'node:dns/promises';
import * as z from 'zod';
import { sessionTool } from '../session/context.ts';
import { IGNORED, ignoredIf } from '../synonyms.ts';
import { isPlainlyPrivate } from './addresses.ts';
import { fetchPage } from './page.ts';

const MAX_URL_LENGTH = 8000;

export const fetchTool = sessionTool({
  name: 'fetch',
  description: 'Get a web page as Markdown, or any other text, by its URL.',
  input: z.strictObject({
    url: z
      .string()
      .max(MAX_URL_LENGTH)
      .refine(
        (url) => /^https?:\/\//i.test(url) && URL.canParse(url),
        'expected a URL that starts with http:// or https://',
      ),
  }),
  // Elsewhere a small model answers `prompt` from the page. Here the caller gets the page itself.
  synonyms: { prompt: IGNORED, format: ignoredIf('markdown') },
  claudeName: 'WebFetch',
  category: 'fetch',
  ruleKind: 'fetch',
  readOnly: true,
  summary: ({ url }) => `fetch ${url}`,
  access(input) {
    const url = new URL(input.url);
    // Only a rule opens a private address, so there is nothing to ask a person.
    return isPlainlyPrivate(url) ? [] : [{ kind: 'host', host: url.hostname }];
  },
  run: ({ url }, { work, policy, signal }) =>
    fetchPage(new URL(url), {
      policy,
      allowPorts: work.spec.settings.sandbox.allowPorts,
      ownPorts: work.ownPorts,
      resolve: (name) => lookup(name, { all: true }),
      signal,
    }),
});
