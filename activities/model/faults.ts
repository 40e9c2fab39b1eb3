import type { ModelFault, ModelFaultClass } from '../../workflows/protocol/faults.ts';
import { oneLine } from '../../workflows/protocol/text.ts';
import { ENDPOINTS } from './endpoints.ts';
import type { Model } from './types.ts';

/** An error that the endpoint reported, as a status or inside a stream. */
export interface ApiFailure {
  /** For an error inside a stream, the status that its type stands for, if there is one. */
  status: number | undefined;
  code: string;
  message: string;
  headers: Headers | undefined;
}

const BILLING = /spend_limit|billing|insufficient_quota|credit balance|usage limits/i;
const OVERFLOW =
  /prompt is too long|context[ _](length|window|limit|size)|maximum model length|too_large_after/i;
const CHAIN = /signature|thinking`? block|redacted_thinking|reasoning_content|image|media_processing/i;

function classify({ status, code, message }: ApiFailure): ModelFaultClass {
  const words = `${code} ${message}`;
  // The message of a temporary rate limit may mention billing, so only the error code is checked.
  if (status === 429) return BILLING.test(code) ? 'billing' : 'rate-limit';
  if (status === 413 || OVERFLOW.test(words)) return 'overflow';
  if (status === undefined) return 'stream';
  if (status >= 500 || [408, 409, 499].includes(status)) return 'outage';
  if (status === 402 || BILLING.test(words)) return 'billing';
  if (status === 401 || status === 403) return 'credentials';
  return status === 400 && CHAIN.test(words) ? 'chain' : 'rejected';
}

export function faultFrom(failure: ApiFailure, model: Model, key: string | undefined): ModelFault {
  const kind = classify(failure);
  const said = quote(failure.message, key);
  const retryAfterMs = failure.headers && retryAfter(failure.headers);
  return {
    class: kind,
    message: `${model.baseUrl} answered "${said}". ${advice(kind, failure.status, model, key)}`.trim(),
    ...(retryAfterMs !== undefined && { retryAfterMs }),
  };
}

/** Prepares an endpoint's message for the history: one short line, without the API key, which some endpoints echo. */
export function quote(text: string, key: string | undefined): string {
  return oneLine(key ? text.replaceAll(key, '[key]') : text, 500);
}

export function keyAdvice(model: Model, key: string | undefined): string {
  const { url, urlVariable, keyVariable } = ENDPOINTS[model.provider];
  if (key) return `Check that ${keyVariable} is valid and may use ${model.name}.`;
  const pairing = model.baseUrl === url ? '' : `, with ${urlVariable}=${model.baseUrl}`;
  return `There is no key for ${model.baseUrl}. Set ${keyVariable}${pairing}.`;
}

function advice(kind: ModelFaultClass, status: number | undefined, model: Model, key?: string): string {
  if (kind === 'credentials') return keyAdvice(model, key);
  if (kind === 'billing') return 'Add credit to the account, or raise its spend limit.';
  if (status === 404) return `Check the base URL and the name of the model, ${model.name}.`;
  if (status && status >= 300 && status < 400) return 'Redirects are not followed: set the final base URL.';
  return '';
}

function retryAfter(headers: Headers): number | undefined {
  const value = headers.get('retry-after');
  if (!value) return undefined;
  const ms = Number.isNaN(Number(value)) ? Date.parse(value) - Date.now() : Number(value) * 1000;
  return Number.isFinite(ms) ? Math.max(0, Math.ceil(ms)) : undefined;
}
