import { Hono } from 'hono';
import type { Client } from '../../client/client.ts';
import { sessionOf } from './request.ts';

/** What only a campaign has. */
export function campaignRoutes(client: Client): Hono {
  return new Hono().get('/sessions/:id/units', async (c) =>
    c.json(await (await sessionOf(client, c)).units()),
  );
}
