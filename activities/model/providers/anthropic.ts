import { messagesApi } from '../apis/messages.ts';
import { openWithSdk, STAND_IN_KEY } from './anthropic-sdk.ts';
import { bearer, type Provider } from './provider.ts';

export const anthropic: Provider = {
  keyVariable: 'ANTHROPIC_API_KEY',
  urlVariable: 'ANTHROPIC_BASE_URL',
  ownHosts: /^api\.anthropic\.com$/,
  place: () => ({ baseUrl: 'https://api.anthropic.com' }),
  api: () => messagesApi,

  credential(env) {
    const key = env.ANTHROPIC_API_KEY?.trim() || env.ANTHROPIC_AUTH_TOKEN?.trim() || '';
    const workspace = env.ANTHROPIC_WORKSPACE_ID?.trim();
    const headers = {
      ...(workspace && { 'anthropic-workspace-id': workspace }),
      ...parseHeaders(env.ANTHROPIC_CUSTOM_HEADERS),
    };
    if (Object.keys(headers).length > 0) return { key, headers };
    return key ? { key } : undefined;
  },

  async open(call) {
    const { Anthropic } = await import('@anthropic-ai/sdk');
    return openWithSdk(
      call,
      bearer(call.credential?.key),
      (options) => new Anthropic({ ...options, apiKey: STAND_IN_KEY }),
    );
  },
};

/** One `Name: value` to a line. Like the SDK, it passes over a line with no colon. */
function parseHeaders(text = ''): Record<string, string> {
  const lines = [...text.matchAll(/^([^:\n]+):(.*)$/gm)];
  return Object.fromEntries(lines.map(([, name = '', value = '']) => [name.trim(), value.trim()]));
}
