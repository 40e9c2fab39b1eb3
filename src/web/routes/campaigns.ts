import { type Context as Call, Hono } from 'hono';
import * as z from 'zod';
import { readResult } from '../../../activities/store/transcript/results.ts';
import { TEXT_LIMITS } from '../../../workflows/protocol/status.ts';
import type { Client } from '../../client/client.ts';
import type { Context } from '../../client/context.ts';
import type { Session } from '../../client/session.ts';
import { readUnitNews } from '../../client/units.ts';
import { knownRecord } from '../../client/watch.ts';
import { bodyOf, parse, sessionOf, type Ordered } from './request.ts';

/** An order always names its units, so that it cannot apply to one that was parked after the page was drawn. */
const skipBody = z.strictObject({ units: z.array(z.string()).min(1) });
const retryBody = skipBody.extend({ message: z.string().max(TEXT_LIMITS.answer).optional() });
export type ChoiceBody = z.infer<typeof retryBody>;

const newsQuery = z.object({ cursor: z.coerce.number().int().nonnegative() });
const outputPath = z.object({ hash: z.hash('sha256') });

/** A campaign's units and notes. */
export function campaignRoutes(client: Client, context: Context): Hono {
  const session = (c: Call): Promise<Session> => sessionOf(client, c);
  const { store } = context;
  return new Hono()
    .get('/sessions/:id/units', async (c) => c.json(await (await session(c)).units()))
    .get('/sessions/:id/unit-news', async (c) => {
      const { cursor } = parse(newsQuery, c.req.query());
      const { ref } = await knownRecord(context, (await session(c)).id);
      return c.json(await readUnitNews(store, ref.uuid, cursor));
    })
    .get('/outputs/:hash', async (c) => {
      const { hash } = parse(outputPath, c.req.param());
      return c.json((await readResult(store, hash)).text);
    })
    .post('/sessions/:id/retry', async (c) => {
      const { units, message } = await bodyOf(c, retryBody);
      return c.json({ outcome: await (await session(c)).retry(units, { message }) } satisfies Ordered);
    })
    .post('/sessions/:id/skip', async (c) => {
      const { units } = await bodyOf(c, skipBody);
      return c.json({ outcome: await (await session(c)).skip(units) } satisfies Ordered);
    })
    .get('/sessions/:id/notes', async (c) => c.json(await (await session(c)).notes()));
}
