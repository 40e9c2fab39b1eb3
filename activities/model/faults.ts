import type { ModelFault, ModelFaultClass } from '../../workflows/protocol/faults.ts';
import type { ApiFailure } from './apis/failures.ts';
import { keyAdvice } from './credentials.ts';
import type { Credential, Model } from './types.ts';

const BILLING = /spend_limit|billing|insufficient_quota|credit balance|usage limits/i;
const OVERFLOW = new RegExp(
  [
    'prompt is too long|too_large_after', // Anthropic
    'context[ _](length|window|limit|size)', // OpenAI, OpenRouter, Mistral, llama.cpp
    'input is too long', // Bedrock
    'maximum prompt length', // xAI
    'input token count.{0,30} exceeds', // Gemini
    'reduce the length of the messages', // Groq
    'exceeded model token limit', // Kimi
    'maximum model length', // vLLM
  ].join('|'),
  'i',
);
const CHAIN =
  /signature|thinking`? block|redacted_thinking|reasoning_content|encrypted.content|item .{0,80}reasoning|image|media_processing/i;
/** The codes with which OpenAI and Azure refuse a prompt for what it says. */
const POLICY = /content_filter|content_policy|invalid_prompt|cyber_policy/;

export function isRefusal({ code }: ApiFailure): boolean {
  return POLICY.test(code);
}

function classify({ status, code, message }: ApiFailure): ModelFaultClass {
  const words = `${code} ${message}`;
  // A request that is larger than a whole minute's allowance will never pass, however long it waits.
  if (status === 413 || /request too large/i.test(message)) return 'overflow';
  // The message of a temporary rate limit may mention billing, so it counts only if it says that nothing is allowed.
  if (status === 429) return BILLING.test(code) || /\blimit: 0\b/.test(message) ? 'billing' : 'rate-limit';
  if (OVERFLOW.test(words)) return 'overflow';
  if (status === undefined) return 'stream';
  if (status >= 500 || [408, 409, 424, 499].includes(status)) return 'outage';
  if (status === 402 || BILLING.test(words)) return 'billing';
  if (status === 401 || status === 403 || /API key not valid/.test(message)) return 'credentials';
  return status === 400 && CHAIN.test(words) ? 'chain' : 'rejected';
}

/** `said` is the failure's message, without secrets. */
export function faultFrom(
  failure: ApiFailure,
  said: string,
  model: Model,
  credential: Credential | undefined,
): ModelFault {
  const kind = classify(failure);
  const retryAfterMs = failure.headers && retryAfter(failure.headers);
  const advice = kind === 'credentials' ? keyAdvice(model, credential) : adviceFor(kind, failure, model);
  return {
    class: kind,
    message:
      `${model.baseUrl} answered ${failure.headers ? `${failure.status} ` : ''}"${said}". ${advice}`.trim(),
    ...(retryAfterMs !== undefined && { retryAfterMs }),
  };
}

function adviceFor(kind: ModelFaultClass, { status = 0, message }: ApiFailure, model: Model): string {
  const { name, provider, baseUrl } = model;
  const entry = `models["${name}"]`;
  if (kind === 'billing') return 'Add credit to the account, or raise its spend limit.';
  if (kind === 'overflow' && status === 429)
    return `Raise the account's rate limit, or lower "window" and "maxOutput" in ${entry}.`;
  if (kind === 'overflow') return `Set "window" in ${entry} to what the server takes.`;
  if (kind !== 'rejected') return '';
  if (status >= 300 && status < 400) return 'Redirects are not followed: set the final base URL.';
  if (message.includes('/v1/responses')) return `Set "provider": "openai-responses" in ${entry}.`;
  if (message.includes('anthropic-workspace-id')) return 'Set ANTHROPIC_WORKSPACE_ID.';
  if (message.includes('inference profile')) return `Name an inference profile, such as global.${name}.`;
  if (/max_(completion_|output_)?tokens/.test(message)) return `Lower "maxOutput" in ${entry}.`;
  if (status !== 404 && status !== 405 && status >= 300) return '';
  const check = `Check the base URL and the name of the model, ${name}.`;
  if (provider === 'anthropic' && baseUrl.endsWith('/v1'))
    return `${check} For OpenAI's API, set "provider": "openai" in ${entry}. For Anthropic's, leave out /v1.`;
  const lacksPath = provider.startsWith('openai') && new URL(baseUrl).pathname === '/';
  return lacksPath ? `${check} Most such base URLs end in /v1.` : check;
}

function retryAfter(headers: Headers): number | undefined {
  const value = headers.get('retry-after');
  if (!value) return undefined;
  const ms = Number.isNaN(Number(value)) ? Date.parse(value) - Date.now() : Number(value) * 1000;
  return Number.isFinite(ms) ? Math.max(0, Math.ceil(ms)) : undefined;
}
