import type { ServerResponse } from 'node:http';
import type { Answer, Dialect, Piece } from './dialect.ts';
import type { RecordedRequest } from './recorded.ts';
import type { ApiError, Mishap } from './replies.ts';

const PING_EVERY_MS = 20;

/** One request, and the means to answer it. */
export interface Exchange {
  dialect: Dialect;
  record: RecordedRequest;
  response: ServerResponse;
}

export function sendError({ dialect, record, response }: Exchange, error: ApiError): void {
  record.status = error.status;
  record.outcome = 'failed';
  response.writeHead(error.status, {
    'content-type': 'application/json',
    ...(error.retryAfter !== undefined && { 'retry-after': String(error.retryAfter) }),
  });
  response.end(JSON.stringify(dialect.errorBody(error)));
}

export async function sendStream(exchange: Exchange, answer: Answer, mishap?: Mishap): Promise<void> {
  const { dialect, record, response } = exchange;
  const end = (outcome: RecordedRequest['outcome'], last: Piece) => {
    if (record.outcome !== 'open') return;
    record.outcome = outcome;
    response.end(last);
  };
  record.status = 200;
  record.usage = answer.usage;
  response.writeHead(200, { 'content-type': dialect.streamType ?? 'text/event-stream' });

  const events = dialect.events(answer);
  if (!mishap) return end('completed', joined(events));

  const half = Math.floor(events.length * 0.6);
  await new Promise((resolve) => response.write(joined(events.slice(0, half)), resolve));
  if (record.outcome !== 'open') return;
  switch (mishap.kind) {
    case 'hang':
      await Promise.allSettled([mishap.until]);
      return end('completed', joined(events.slice(half)));
    case 'error':
      return end('failed', dialect.errorEvent(mishap.error));
    case 'close':
      return end('failed', '');
    case 'reset':
      record.outcome = 'failed';
      return void response.destroy();
    case 'pings': {
      const timer = setInterval(() => response.write(dialect.ping), PING_EVERY_MS);
      return void response.once('close', () => clearInterval(timer));
    }
    case 'stall':
  }
}

function joined(pieces: Piece[]): Buffer {
  return Buffer.concat(pieces.map((piece) => Buffer.from(piece)));
}
