import { homedir } from 'node:os';
import { Hono } from 'hono';
import * as z from 'zod';
import { expandHome } from '../../../activities/permissions/paths.ts';
import { campaignOptions } from '../../../workflows/protocol/campaign.ts';
import { budget, mode } from '../../../workflows/protocol/options.ts';
import type { Client } from '../../client/client.ts';
import { bodyOf } from './request.ts';

/** No shell stands between the page and Belay to expand `~`. */
const repo = z
  .string()
  .trim()
  .min(1)
  .transform((path) => expandHome(path, homedir()));

const sessionBody = z.strictObject({
  task: z.string(),
  repo,
  mode: mode.optional(),
  verify: z.string().optional(),
  review: z.boolean().optional(),
  pr: z.boolean().optional(),
  budget: budget.optional(),
});
export type SessionBody = z.input<typeof sessionBody>;

const campaignBody = sessionBody.extend(campaignOptions.shape);
export type CampaignBody = z.input<typeof campaignBody>;

const listingBody = campaignBody.pick({ repo: true, mode: true, each: true, eachFrom: true });
export type ListingBody = z.input<typeof listingBody>;

/** Starting work. */
export function startRoutes(client: Client): Hono {
  return (
    new Hono()
      .post('/sessions', async (c) => c.json({ id: (await client.start(await bodyOf(c, sessionBody))).id }))
      .post('/campaigns', async (c) =>
        c.json({ id: (await client.campaign(await bodyOf(c, campaignBody))).id }),
      )
      // The units do not depend on the task, which may not have been written yet.
      .post('/listings', async (c) =>
        c.json(await client.listUnits({ ...(await bodyOf(c, listingBody)), task: 'List the units' })),
      )
  );
}
