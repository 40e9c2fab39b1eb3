import { Hono } from 'hono';
import * as z from 'zod';
import { budget } from '../../../workflows/protocol/options.ts';
import type { Client } from '../../client/client.ts';
import type { Session } from '../../client/session.ts';
import { bodyOf, sessionOf } from './request.ts';

/** An answer always names its request, so that it cannot apply to one that opened after the page was drawn. */
const answer = { request: z.string(), message: z.string().optional() };

const action = z.discriminatedUnion('type', [
  z.strictObject({
    type: z.literal('approve'),
    ...answer,
    remember: z.boolean().optional(),
    allEdits: z.boolean().optional(),
  }),
  z.strictObject({ type: z.literal('deny'), ...answer }),
  z.strictObject({ type: z.literal('send'), text: z.string(), interrupt: z.boolean().optional() }),
  z.strictObject({ type: z.literal('budget'), budget }),
  z.strictObject({ type: z.enum(['rewind', 'fork']), step: z.int().nonnegative() }),
  z.strictObject({ type: z.literal('sync'), ref: z.string().optional() }),
  z.strictObject({ type: z.enum(['pause', 'resume', 'stop']) }),
]);
export type Action = z.infer<typeof action>;

/** What a person can do to a session. */
export function actionRoutes(client: Client): Hono {
  return new Hono().post('/sessions/:id', async (c) => {
    const order = await bodyOf(c, action);
    return c.json({ id: await performAction(await sessionOf(client, c), order) });
  });
}

/** Returns the id of the session to look at next. */
async function performAction(session: Session, order: Action): Promise<string> {
  if (order.type === 'fork') return (await session.fork({ step: order.step })).id;
  if (order.type === 'rewind') await session.rewind(order.step);
  else if (order.type === 'approve') await session.approve(order);
  else if (order.type === 'deny') await session.deny(order);
  else if (order.type === 'send') await session.send(order.text, order);
  else if (order.type === 'budget') await session.setBudget(order.budget);
  else if (order.type === 'sync') await session.sync(order.ref);
  else await session[order.type]();
  return session.id;
}
