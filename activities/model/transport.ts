import { wellFormedJson } from './json.ts';
import type { ModelRequest } from './types.ts';

const SDK_HEADERS = new Set(['accept', 'anthropic-version', 'content-type', 'user-agent']);

/**
 * Client options that both SDKs understand. The SDK gets a stand-in key, which keeps it from looking for one
 * in the environment or on disk, and a `fetch` that alone decides which headers leave the machine.
 */
export interface Transport {
  baseURL: string;
  apiKey: string;
  maxRetries: 0;
  timeout: number;
  logLevel: 'off';
  fetch: typeof fetch;
}

export function transportFor(request: ModelRequest, key: string | undefined): Transport {
  return {
    baseURL: request.model.baseUrl,
    apiKey: 'unused',
    // Turn off the SDK's retries and timeout: the workflow retries, and the watchdog ends a stalled stream.
    maxRetries: 0,
    timeout: 24 * 3_600_000,
    logLevel: 'off',
    fetch: (url, init) =>
      fetch(url, {
        ...init,
        // A redirect would take the key and the conversation to a URL that nobody named.
        redirect: 'manual',
        body: typeof init?.body === 'string' ? wellFormedJson(init.body) : init?.body,
        headers: {
          ...Object.fromEntries([...new Headers(init?.headers)].filter(([name]) => SDK_HEADERS.has(name))),
          ...(key && { authorization: `Bearer ${key}` }),
          'x-belay-session': headerText(request.session),
          'x-belay-purpose': request.purpose,
        },
      }),
  };
}

/** Percent-encodes `%` and whatever is not visible ASCII, so that usual ids stay as they are. */
function headerText(text: string): string {
  return text.toWellFormed().replace(/[^!-$&-~]/gu, encodeURIComponent);
}
