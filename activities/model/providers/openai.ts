import { chatRequest } from '../apis/chat-request.ts';
import { chatApi } from '../apis/chat.ts';
import { responsesApi } from '../apis/responses.ts';
import { openaiResponses } from './openai-responses.ts';
import { isOwnHost, postJson, type Provider } from './provider.ts';

/** Chat completions, except at OpenAI itself, whose current models refuse tools there. */
export const openai: Provider = {
  ...openaiResponses,
  ownNames: /^(gpt-\d|o\d(-|$))/,
  api: (place) => (isOwnHost(openai, place) ? responsesApi : chatApi),
  open: (call) =>
    isOwnHost(openai, call.request.model)
      ? openaiResponses.open(call)
      : postJson('/chat/completions', chatRequest(call.request), call),
};
