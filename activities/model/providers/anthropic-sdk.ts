// What the providers that go through one of Anthropic's SDKs share.
import type { Anthropic, ClientOptions } from '@anthropic-ai/sdk';
import { messagesRequest } from '../apis/messages-request.ts';
import { wellFormedJson } from '../json.ts';
import { modelFetch, type Call } from './provider.ts';

/** Keeps an SDK from looking for a key in the environment or on disk. It is never sent. */
export const STAND_IN_KEY = 'unused';

/** The SDKs add headers from this process's environment, which were not given for this URL. Only these pass. */
const SDK_HEADERS = new Set(['accept', 'anthropic-version', 'content-type', 'user-agent']);

type Options = Pick<
  ClientOptions,
  'baseURL' | 'maxRetries' | 'timeout' | 'logLevel' | 'openTelemetry' | 'fetch' | 'middleware'
>;
type Client = { messages: Pick<Anthropic['messages'], 'create'> };

/** Sends the call with the client that `connect` makes. `auth` holds the headers that carry a key. */
export async function openWithSdk(
  call: Call,
  auth: Record<string, string>,
  connect: (options: Options) => Client,
): Promise<Response> {
  let refused: Response | undefined;
  const client = connect({
    baseURL: call.request.model.baseUrl,
    // The workflow retries, and the watchdog ends a stalled stream.
    maxRetries: 0,
    timeout: 24 * 3_600_000,
    logLevel: 'off',
    openTelemetry: false,
    fetch: modelFetch,
    // This runs before a cloud's SDK signs the request.
    middleware: [
      async (request, next) => {
        const given: Headers = request.headers;
        const own = Object.fromEntries([...given].filter(([name]) => SDK_HEADERS.has(name)));
        const body = typeof request.body === 'string' ? wellFormedJson(request.body) : request.body;
        const response = await next({
          ...request,
          body,
          headers: new Headers({ ...own, ...auth, ...call.headers }),
        });
        if (!response.ok) refused = response.clone();
        return response;
      },
    ],
  });
  try {
    return await client.messages.create(messagesRequest(call.request), { signal: call.signal }).asResponse();
  } catch (error) {
    if (refused) return refused;
    throw error;
  }
}
