import { Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { BelayError, UsageError, plainMessageOf } from '../../activities/system/errors.ts';
import { Client } from '../client/client.ts';
import type { Context } from '../client/context.ts';
import { isTakenDown } from '../client/engine.ts';
import { actionRoutes } from './routes/actions.ts';
import { campaignRoutes } from './routes/campaigns.ts';
import { changeRoutes } from './routes/changes.ts';
import { overviewRoutes } from './routes/overview.ts';
import { resultRoutes } from './routes/result.ts';
import { sessionRoutes } from './routes/sessions.ts';
import { settingRoutes } from './routes/settings.ts';
import { startRoutes } from './routes/start.ts';

const MAX_BODY_BYTES = 8 * 1024 * 1024;

/** The page imports only types from these. */
const ROUTES: ((client: Client, context: Context) => Hono)[] = [
  overviewRoutes,
  startRoutes,
  sessionRoutes,
  actionRoutes,
  resultRoutes,
  changeRoutes,
  campaignRoutes,
  settingRoutes,
];

/** The client library over HTTP. A failure is answered in plain text, worded for a person. */
export function api(context: Context): Hono {
  const client = new Client(context);
  const app = new Hono()
    .use(bodyLimit({ maxSize: MAX_BODY_BYTES, onError: (c) => c.text('That is more than 8 MiB.', 413) }))
    // The guard answers if the token is wrong.
    .get('/token', (c) => c.body(null, 204))
    // Looking at work leaves a stopped engine as it is. An order starts it, as a command would. A merge needs none.
    .post('/sessions/:id/:order?', async (c, next) => {
      if (c.req.param('order') !== 'merge' && (await isTakenDown(context.env))) await context.link.ensure();
      await next();
    })
    .onError((error, c) =>
      c.text(
        plainMessageOf(error),
        error instanceof UsageError ? 400 : error instanceof BelayError ? 409 : 500,
      ),
    );
  for (const routes of ROUTES) app.route('/', routes(client, context));
  return app;
}
