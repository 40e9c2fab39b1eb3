import { Hono } from 'hono';
import { configuration } from '../../../workflows/protocol/configuration.ts';
import type { Client } from '../../client/client.ts';
import { currentSettings } from '../../client/configure.ts';
import type { Context } from '../../client/context.ts';
import { knownRecord } from '../../client/watch.ts';
import { bodyOf, sessionOf, type Ordered } from './request.ts';

/** What `belay set` changes, of a session or a campaign. */
export function settingRoutes(client: Client, context: Context): Hono {
  return new Hono()
    .get('/sessions/:id/settings', async (c) => {
      const { id } = await sessionOf(client, c);
      return c.json(await currentSettings(context.store, await knownRecord(context, id)));
    })
    .post('/sessions/:id/settings', async (c) => {
      const settings = await bodyOf(c, configuration);
      const session = await sessionOf(client, c);
      return c.json({ outcome: await session.configure(settings) } satisfies Ordered);
    });
}
