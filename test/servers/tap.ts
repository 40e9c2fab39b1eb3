import { request as send } from 'node:http';
import { text } from 'node:stream/consumers';
import { serve } from '../support/serve.ts';

/** The three APIs, and what each adds to a server's URL. */
export const APIS = { anthropic: '', openai: '/v1', 'openai-responses': '/v1' };

/** Passes all on to the server at `target` unchanged, and keeps what each session sent and how it was answered. */
export async function tap(target) {
  const exchanges = [];
  const { url } = await serve(async (request, response) => {
    const { method, headers } = request;
    const exchange = {
      session: headers['x-belay-session'],
      purpose: headers['x-belay-purpose'],
      sent: await text(request),
    };
    const onward = send(target + request.url, { method, headers, agent: false }, (answer) => {
      exchanges.push(Object.assign(exchange, { status: answer.statusCode, answer: '' }));
      answer
        .on('data', (piece) => (exchange.answer += piece))
        .pipe(response.writeHead(answer.statusCode, answer.headers));
    });
    onward.on('error', () => response.destroy()).end(exchange.sent);
    response.on('close', () => onward.destroy());
  });
  const of = (id) => exchanges.filter(({ session }) => session === id);
  /** What the server said to each request that it refused. */
  const refusals = (id) => of(id).flatMap(({ status, answer }) => (status === 200 ? [] : answer));
  return { url, of, refusals };
}
