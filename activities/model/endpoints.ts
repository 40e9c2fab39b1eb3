import { UsageError } from '../system/errors.ts';
import type { Model } from './types.ts';

export type Env = Record<string, string | undefined>;

/** Where each provider is by default, and the variables that name its key and another place. */
export const ENDPOINTS = {
  anthropic: {
    url: 'https://api.anthropic.com',
    urlVariable: 'ANTHROPIC_BASE_URL',
    keyVariable: 'ANTHROPIC_API_KEY',
  },
  openai: {
    url: 'https://api.openai.com/v1',
    urlVariable: 'OPENAI_BASE_URL',
    keyVariable: 'OPENAI_API_KEY',
  },
} as const;

export function baseUrlFrom(env: Env, provider: Model['provider']): string {
  const { url, urlVariable } = ENDPOINTS[provider];
  return parseBaseUrl(env[urlVariable]?.trim() || url, urlVariable);
}

/** One spelling for each base URL, so that URLs compare as text. `source` names the setting in an error. */
export function parseBaseUrl(text: string, source: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  // The value is never quoted: it may hold a secret.
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') {
    throw new UsageError(`${source} must be a URL that starts with http:// or https://.`);
  }
  if (url.username || url.password || url.search) {
    throw new UsageError(
      `${source} must not hold a user, a password or a query, because it is stored with the session. ` +
        'Pass the key in its own variable.',
    );
  }
  return url.origin + url.pathname.replace(/\/+$/, '');
}
