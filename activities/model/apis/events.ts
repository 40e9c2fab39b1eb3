import { createParser } from 'eventsource-parser';
import { isObject, parseJson } from '../json.ts';
import { failureOfEvent, failureOfResponse, isWebPage, type ApiFailure } from './failures.ts';

/** Far more than the longest reply takes as one event or one body. */
const MAX_EVENT_CHARACTERS = 32_000_000;
const MAX_ERROR_CHARACTERS = 1_000_000;

/** Stands for `data: [DONE]`, with which servers of OpenAI's kind end a stream. */
export const DONE = { type: 'done' } as const;

/**
 * The events of a response, or its whole body as one if it is not a stream. Gateways label either wrongly and leave
 * out `event:` lines, so only the data counts. An error that the endpoint reports is thrown.
 */
export async function* eventsIn(response: Response): AsyncIterable<object> {
  const queue: string[] = [];
  const parser = createParser({ onEvent: ({ data }) => queue.push(data) });
  let sinceLastEvent = '';
  let isStream = false;
  for await (const text of piecesOf(response)) {
    parser.feed(text);
    isStream ||= queue.length > 0;
    sinceLastEvent = queue.length > 0 ? '' : sinceLastEvent + text;
    if (sinceLastEvent.length > MAX_EVENT_CHARACTERS) throw new Error('it is far too long');
    for (const data of queue.splice(0)) yield* parseEvent(data);
  }
  if (isStream) return;
  if (isWebPage(sinceLastEvent)) throw failureOfResponse(response, sinceLastEvent);
  if (parseJson(sinceLastEvent)) yield* parseEvent(sinceLastEvent);
}

/** What a response with an error status says. */
export async function failureIn(response: Response): Promise<ApiFailure> {
  let body = '';
  for await (const text of piecesOf(response)) if ((body += text).length > MAX_ERROR_CHARACTERS) break;
  return failureOfResponse(response, body.replace(/^data:/, '').trim());
}

async function* piecesOf({ body }: Response): AsyncIterable<string> {
  if (body) yield* body.pipeThrough(new TextDecoderStream());
  // The last event may lack the blank line that ends it.
  yield '\n\n';
}

function parseEvent(data: string): object[] {
  if (data.trim() === '[DONE]') return [DONE];
  const event = data.trim() ? parseJson(data) : { type: 'ping' };
  const failure = failureOfEvent(event);
  if (failure) throw failure;
  if (!isObject(event)) throw new Error('an event in it is not JSON');
  return event.type === 'ping' ? [] : [event];
}
