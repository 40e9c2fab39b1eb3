import type { Provider } from './types.ts';

/** Sends the request to the provider of its model. An SDK is loaded when it is first needed. */
export const sendRequest: Provider = async (request, credential, watcher) => {
  const provider =
    request.model.provider === 'openai'
      ? (await import('./openai.ts')).openai
      : (await import('./anthropic.ts')).anthropic;
  return provider(request, credential, watcher);
};
