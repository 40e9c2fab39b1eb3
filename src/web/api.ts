import { Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { BelayError, UsageError, messageOf } from '../../activities/system/errors.ts';
import type { Client } from '../client/client.ts';
import { actionRoutes } from './routes/actions.ts';
import { campaignRoutes } from './routes/campaigns.ts';
import { changeRoutes } from './routes/changes.ts';
import { overviewRoutes } from './routes/overview.ts';
import { sessionRoutes } from './routes/sessions.ts';
import { startRoutes } from './routes/start.ts';

const MAX_BODY_BYTES = 8 * 1024 * 1024;

/** The page imports only types from these. */
const ROUTES = [overviewRoutes, startRoutes, sessionRoutes, actionRoutes, changeRoutes, campaignRoutes];

/** The client library over HTTP. A failure is answered in plain text, worded for a person. */
export function api(client: Client): Hono {
  const app = new Hono()
    .use(bodyLimit({ maxSize: MAX_BODY_BYTES, onError: (c) => c.text('That is more than 8 MiB.', 413) }))
    .onError((error, c) =>
      c.text(messageOf(error), error instanceof UsageError ? 400 : error instanceof BelayError ? 409 : 500),
    );
  for (const routes of ROUTES) app.route('/', routes(client));
  return app;
}
