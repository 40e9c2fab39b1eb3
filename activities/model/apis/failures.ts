// Every provider wraps its errors in another way, and a gateway may pass on another's. So one reader takes them all.

import { isObject, parseJson } from '../json.ts';

/** An error that the endpoint reported, as a status or inside a stream. */
export class ApiFailure extends Error {
  constructor(
    message: string,
    /** For an error inside a stream, the status that it stands for, if any. */
    readonly status: number | undefined,
    /** Its types and codes. */
    readonly code: string,
    readonly headers?: Headers,
  ) {
    super(message);
  }
}

/** The types of errors inside a stream: Anthropic's, OpenAI's and Bedrock's. */
const STATUS_OF_TYPE: [RegExp, number][] = [
  [/rate_limit|throttling|insufficient_quota/i, 429],
  [/authentication_error/, 401],
  [/billing_error/, 402],
  [/permission_error|accessDenied/i, 403],
  [/invalid_(request_error|prompt)|validationException/i, 400],
  [/api_error|overloaded|server_?(error|exception)|timeout|unavailable|modelStreamError/i, 500],
];

export function failureOfResponse({ status, headers }: Response, body: string): ApiFailure {
  const isPage = isWebPage(body);
  const title = isPage && /<title>([^<]{1,200})/i.exec(body)?.[1];
  const { message, codes } = describe(
    isPage ? `a web page${title ? `: ${title}` : ''}` : (parseJson(body) ?? body),
  );
  return new ApiFailure(
    message,
    status,
    [...codes, headers.get('x-amzn-errortype') ?? ''].join(' '),
    headers,
  );
}

/** What a proxy, a login wall or a wrong path answers with. */
export function isWebPage(body: string): boolean {
  return body.trimStart().startsWith('<');
}

export function failureOfEvent(event: unknown): ApiFailure | undefined {
  const first = fieldsOf(event);
  const holder = [first, fieldsOf(first.response), fieldsOf(first.choices)].find(({ error }) => error);
  if (!holder && first.type !== 'error') return undefined;
  const { message, codes } = describe(holder ?? first);
  const status =
    codes.map(Number).find((code) => code >= 400 && code < 600) ??
    STATUS_OF_TYPE.find(([type]) => type.test(codes.join(' ')))?.[1];
  return new ApiFailure(message, status, codes.join(' '));
}

function describe(body: unknown): { message: string; codes: string[] } {
  const outer = fieldsOf(body);
  const error = isObject(outer.error) ? outer.error : outer;
  const said = [body, outer.error, error.message, error.Message, error.detail].find(isText);
  // OpenRouter says only that its provider failed, and adds that provider's words.
  const passedOn = fieldsOf(error.metadata).raw;
  const codes = [error.type, error.code, error.status, fieldsOf(error.details).error_code];
  return {
    message: [said ?? JSON.stringify(body), passedOn].filter(isText).join(': '),
    codes: codes.filter((code) => isText(code) || typeof code === 'number').map(String),
  };
}

/** Gemini wraps an error in an array. */
function fieldsOf(value: unknown): Record<string, unknown> {
  const first: unknown = Array.isArray(value) ? value[0] : value;
  return isObject(first) ? first : {};
}

function isText(value: unknown): value is string {
  return typeof value === 'string';
}
