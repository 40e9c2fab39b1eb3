import { type Context, Hono } from 'hono';
import { stream } from 'hono/streaming';
import type { SessionEvent } from '../../../workflows/protocol/events.ts';
import type { Client } from '../../client/client.ts';
import type { Context as ClientContext } from '../../client/context.ts';
import { isTakenDown } from '../../client/engine.ts';
import { inheritedEvents } from '../../client/inherited.ts';
import type { SessionStatus } from '../../client/inspect.ts';
import type { Session } from '../../client/session.ts';
import { knownRecord } from '../../client/watch.ts';
import { sessionOf } from './request.ts';

/** What there is to read of one session. */
export function sessionRoutes(client: Client, context: ClientContext): Hono {
  const session = (c: Context): Promise<Session> => sessionOf(client, c);
  return new Hono()
    .get('/sessions/:id', async (c) => c.json(await statusOf(context, await session(c))))
    .get('/sessions/:id/inherited', async (c) =>
      c.json(await inheritedEvents(context, await knownRecord(context, (await session(c)).id))),
    )
    .get('/sessions/:id/checkpoints', async (c) => c.json(await (await session(c)).checkpoints()))
    .get('/sessions/:id/temporal', async (c) =>
      c.json({ url: (await isTakenDown(context.env)) ? undefined : await (await session(c)).temporalUrl() }),
    )
    .get('/sessions/:id/requests/:request', async (c) =>
      c.json(await (await session(c)).request(c.req.param('request'))),
    )
    .get('/sessions/:id/events', async (c) => {
      const events = eventsOf(context, await session(c), c.req.query('after'), c.req.raw.signal);
      // Tunnels hold back a response of any other type until it is complete.
      c.header('content-type', 'text/event-stream');
      const send = async (out: { write(text: string): Promise<unknown> }): Promise<void> => {
        for await (const event of events) await out.write(`data: ${JSON.stringify(event)}\n\n`);
      };
      // The page connects again, and learns of the failure when it next asks for the status.
      return stream(c, send, () => Promise.resolve());
    });
}

async function statusOf(context: ClientContext, session: Session): Promise<SessionStatus> {
  return (await isTakenDown(context.env))
    ? (await knownRecord(context, session.id)).status
    : session.status();
}

/**
 * Past events are sent without the streamed deltas and output, which are most of a log and are repeated by the
 * final events.
 */
async function* eventsOf(
  { env }: ClientContext,
  session: Session,
  after: string | undefined,
  signal: AbortSignal,
): AsyncGenerator<SessionEvent> {
  for await (const event of session.events({ after })) {
    after = event.id;
    yield event;
  }
  if (!(await isTakenDown(env))) yield* session.events({ after, follow: true, live: true, signal });
}
