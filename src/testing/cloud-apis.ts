import { Refusal, type Dialect, type Piece } from './dialect.ts';
import { messagesApi } from './messages-api.ts';
// The Messages API as each cloud serves it.
import { EventStreamCodec } from '@smithy/eventstream-codec';

/** Bedrock and Vertex take the model in the path, and the API's version in the body. */
function withoutEnvelope(body: unknown, refused: string[]): object {
  const { anthropic_version, ...rest } = Object(body) as Record<string, unknown>;
  if (!anthropic_version) throw new Refusal('anthropic_version: Field required');
  const extra = refused.find((field) => field in rest);
  if (extra) throw new Refusal(`${extra}: Extra inputs are not permitted`);
  return rest;
}

export const foundryApi: Dialect = { ...messagesApi, name: 'foundry', route: /^\/foundry\/v1\/messages$/ };

export const vertexApi: Dialect = {
  ...messagesApi,
  name: 'vertex',
  route:
    /^\/vertex\/v1\/projects\/[^/]+\/locations\/[^/]+\/publishers\/anthropic\/models\/([^/]+):streamRawPredict$/,
  keyIn: ({ authorization }) => /^Bearer (.*)/.exec(authorization ?? '')?.[1],
  parse: (body, model) => messagesApi.parse({ ...withoutEnvelope(body, ['model']), model }),
  errorBody: (error) => [messagesApi.errorBody(error)],
};

const EXCEPTIONS: Record<number, string> = {
  400: 'validationException',
  429: 'throttlingException',
  529: 'serviceUnavailableException',
};

const codec = new EventStreamCodec(
  (bytes) => Buffer.from(bytes).toString(),
  (text) => Buffer.from(text),
);

function frame(kind: 'event' | 'exception', type: string, payload: object): Uint8Array {
  const headers = { ':message-type': kind, [`:${kind}-type`]: type, ':content-type': 'application/json' };
  return codec.encode({
    headers: Object.fromEntries(
      Object.entries(headers).map(([name, value]) => [name, { type: 'string', value }]),
    ),
    body: Buffer.from(JSON.stringify(payload)),
  });
}

/** One server-sent event of the Messages API, as a frame of AWS's event stream. */
function chunk(event: Piece): Uint8Array {
  const data = /^data: (.*)/m.exec(String(event))?.[1] ?? '';
  return frame('event', 'chunk', { bytes: Buffer.from(data).toString('base64') });
}

export const bedrockApi: Dialect = {
  name: 'bedrock',
  route: /^\/bedrock\/model\/([^/]+)\/invoke-with-response-stream$/,
  streamType: 'application/vnd.amazon.eventstream',
  // A signed request passes by the id of its access key. The signature itself is not checked.
  keyIn: ({ authorization = '' }) =>
    (/^Bearer (.*)/.exec(authorization) ??
      /^AWS4-HMAC-SHA256 Credential=([^/]+)\/\d+\/[\w-]+\/bedrock\//.exec(authorization))?.[1],
  parse: (body, model) =>
    messagesApi.parse({
      ...withoutEnvelope(body, ['model', 'stream']),
      model,
      stream: true,
    }),
  events: (answer) => messagesApi.events(answer).map(chunk),
  ping: chunk(messagesApi.ping),
  errorBody: ({ message, code }) => ({ message, code }),
  errorEvent: ({ status, message }) =>
    frame('exception', EXCEPTIONS[status] ?? 'internalServerException', { message }),
  tooLong: () => new Refusal('Input is too long for requested model.'),
};
