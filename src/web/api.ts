import { type Context, Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { stream } from 'hono/streaming';
import * as z from 'zod';
import { BelayError, UsageError, messageOf } from '../../activities/system/errors.ts';
import type { SessionEvent } from '../../workflows/protocol/events.ts';
import { type Status, TEXT_LIMITS } from '../../workflows/protocol/status.ts';
import { oneLine } from '../../workflows/protocol/text.ts';
import type { Client } from '../client/client.ts';
import type { Session } from '../client/session.ts';
import { type Action, type Overview, type Patch, type SessionRow, action, startBody } from './protocol.ts';

const MAX_BODY_BYTES = 8 * 1024 * 1024;
const MAX_PATCH_BYTES = 1024 * 1024;

/** The client library over HTTP. A failure is answered in plain text, worded for a person. */
export function api(client: Client): Hono {
  const session = (c: Context): Promise<Session> => client.session(c.req.param('id') ?? '');
  return new Hono()
    .use(bodyLimit({ maxSize: MAX_BODY_BYTES, onError: (c) => c.text('That is more than 8 MiB.', 413) }))
    .get('/overview', async (c) => {
      const [sessions, inbox] = await Promise.all([client.list(), client.inbox()]);
      return c.json({ sessions: sessions.map(rowOf), inbox, folder: process.cwd() } satisfies Overview);
    })
    .post('/sessions', async (c) => c.json({ id: (await client.start(await body(c, startBody))).id }))
    .post('/sessions/:id', async (c) => {
      const order = await body(c, action);
      return c.json({ id: await performAction(await session(c), order) });
    })
    .get('/sessions/:id', async (c) => c.json(await (await session(c)).status()))
    .get('/sessions/:id/checkpoints', async (c) => c.json(await (await session(c)).checkpoints()))
    .get('/sessions/:id/units', async (c) => c.json(await (await session(c)).units()))
    .get('/sessions/:id/diff', async (c) => c.json(await patchOf(await session(c))))
    .get('/sessions/:id/temporal', async (c) => c.json({ url: await (await session(c)).temporalUrl() }))
    .get('/sessions/:id/requests/:request', async (c) =>
      c.json(await (await session(c)).request(c.req.param('request'))),
    )
    .get('/sessions/:id/events', async (c) => {
      const events = eventsOf(await session(c), c.req.query('after'), c.req.raw.signal);
      // Tunnels hold back a response of any other type until it is complete.
      c.header('content-type', 'text/event-stream');
      const send = async (out: { write(text: string): Promise<unknown> }): Promise<void> => {
        for await (const event of events) await out.write(`data: ${JSON.stringify(event)}\n\n`);
      };
      // The page connects again, and learns of the failure when it next asks for the status.
      return stream(c, send, () => Promise.resolve());
    })
    .onError((error, c) =>
      c.text(messageOf(error), error instanceof UsageError ? 400 : error instanceof BelayError ? 409 : 500),
    );
}

async function body<T>(c: Context, schema: z.ZodType<T>): Promise<T> {
  const parsed = schema.safeParse(await c.req.json().catch(() => undefined));
  if (parsed.success) return parsed.data;
  throw new UsageError(z.prettifyError(parsed.error));
}

/** Returns the id of the session to look at next. */
async function performAction(session: Session, order: Action): Promise<string> {
  if (order.type === 'fork') return (await session.fork({ step: order.step })).id;
  if (order.type === 'rewind') await session.rewind(order.step);
  else if (order.type === 'approve') await session.approve(order);
  else if (order.type === 'deny') await session.deny(order);
  else if (order.type === 'send') await session.send(order.text, order);
  else if (order.type === 'budget') await session.setBudget(order.budget);
  else await session[order.type]();
  return session.id;
}

/**
 * Past events are sent without the streamed deltas and output, which are most of a log and are repeated by the
 * final events.
 */
async function* eventsOf(
  session: Session,
  after: string | undefined,
  signal: AbortSignal,
): AsyncGenerator<SessionEvent> {
  for await (const event of session.events({ after })) {
    after = event.id;
    yield event;
  }
  yield* session.events({ after, follow: true, live: true, signal });
}

async function patchOf(session: Session): Promise<Patch> {
  const pieces = [];
  let size = 0;
  for await (const piece of session.diff()) {
    pieces.push(piece);
    if ((size += piece.length) > MAX_PATCH_BYTES) break;
  }
  return {
    text: Buffer.concat(pieces).toString('utf8', 0, MAX_PATCH_BYTES),
    clipped: size > MAX_PATCH_BYTES,
  };
}

function rowOf({
  id,
  state,
  task,
  repo,
  steps,
  spent,
  doing,
  units,
  startedAt,
  pullRequests,
}: Status): SessionRow {
  return {
    id,
    state,
    task: oneLine(task, TEXT_LIMITS.summary),
    repo,
    steps,
    spent,
    doing,
    units,
    startedAt,
    pullRequests,
  };
}
