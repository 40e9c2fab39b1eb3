import { responsesRequest } from '../apis/responses-request.ts';
import { responsesApi } from '../apis/responses.ts';
import { postJson, type Provider } from './provider.ts';

export const openaiResponses: Provider = {
  keyVariable: 'OPENAI_API_KEY',
  urlVariable: 'OPENAI_BASE_URL',
  ownHosts: /(^|\.)api\.openai\.com$/,
  place: () => ({ baseUrl: 'https://api.openai.com/v1' }),
  credential: (env) => (env.OPENAI_API_KEY?.trim() ? { key: env.OPENAI_API_KEY.trim() } : undefined),
  api: () => responsesApi,
  open: (call) => postJson('/responses', responsesRequest(call.request), call),
};
