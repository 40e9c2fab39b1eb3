import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../activities/system/errors.ts';
import { chatApi } from './chat-api.ts';
import { bedrockApi, foundryApi, vertexApi } from './cloud-apis.ts';
import { sendError, sendStream, type Exchange } from './deliver.ts';
import { Refusal, type Dialect } from './dialect.ts';
import { messagesApi } from './messages-api.ts';
import { createModel, type ModelOptions } from './model.ts';
import { NO_CONTENT, openRecord, type RecordedRequest } from './recorded.ts';
import { responsesApi } from './responses-api.ts';

const MAX_REQUEST_BYTES = 32_000_000;

const DIALECTS = [messagesApi, bedrockApi, vertexApi, foundryApi, chatApi, responsesApi];

export interface ScriptedModelOptions extends ModelOptions {
  /** The only key that is accepted. Without it, any key or none is. */
  apiKey?: string;
  /** False drops each request's content once it is answered, so that a long run stays small in memory. */
  keepBodies?: boolean;
}

export interface ScriptedModel {
  /** The value for `ANTHROPIC_BASE_URL`. For `OPENAI_BASE_URL` add `/v1`, and for a cloud `/bedrock`, `/vertex/v1` or `/foundry`. */
  url: string;
  /** Every request, in order of arrival, refused ones too. */
  requests: RecordedRequest[];
  close(): Promise<void>;
}

/** Serves every provider's API on a free loopback port, answering from a script. */
export async function startScriptedModel(options: ScriptedModelOptions): Promise<ScriptedModel> {
  const { apiKey, keepBodies = true } = options;
  const model = createModel(options);
  const requests: RecordedRequest[] = [];

  async function serve(request: IncomingMessage, exchange: Exchange, path: string): Promise<void> {
    const { dialect, record } = exchange;
    const json = await text(request).finally(() => requests.push(record));
    checkEnvelope(dialect, request, json, apiKey);
    record.model = decodeURIComponent(dialect.route.exec(path)?.[1] ?? '');
    const { reply, answer } = await model(dialect, json, record);
    if (reply.delayMs) await sleep(reply.delayMs, undefined, { ref: false });
    if (record.outcome !== 'open') return;
    if (reply.error) sendError(exchange, reply.error);
    else await sendStream(exchange, answer(), reply.mishap);
  }

  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    const [path = ''] = request.url?.split('?') ?? [];
    const dialect = request.method === 'POST' && DIALECTS.find(({ route }) => route.test(path));
    if (!dialect) return void response.writeHead(404).end();
    const record = openRecord(dialect.name, request.headers);
    const exchange = { dialect, record, response };
    response.once('close', () => {
      if (record.outcome === 'open') record.outcome = 'hung-up';
    });
    void serve(request, exchange, path)
      .catch((error: unknown) => {
        if (record.outcome !== 'open') return;
        const refusal = error instanceof Refusal ? error : new Refusal(messageOf(error));
        record.refusal = refusal.message;
        sendError(exchange, refusal);
      })
      .finally(() => {
        if (!keepBodies) Object.assign(record, NO_CONTENT);
      });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}

function checkEnvelope(
  dialect: Dialect,
  { headers }: IncomingMessage,
  json: string,
  apiKey: string | undefined,
): void {
  const isKeyed = dialect.keyIn
    ? dialect.keyIn(headers) === apiKey
    : headers.authorization === `Bearer ${apiKey}` || headers['x-api-key'] === apiKey;
  if (apiKey !== undefined && !isKeyed) throw new Refusal('invalid API key', 401);
  if (Buffer.byteLength(json) > MAX_REQUEST_BYTES) throw new Refusal('The request exceeds 32 MB', 413);
}
