import { Hono } from 'hono';
import * as z from 'zod';
import { budget, mode } from '../../../workflows/protocol/options.ts';
import type { Client } from '../../client/client.ts';
import { bodyOf } from './request.ts';

const startBody = z.strictObject({
  task: z.string(),
  repo: z.string().min(1),
  mode: mode.optional(),
  verify: z.string().optional(),
  review: z.boolean().optional(),
  budget: budget.optional(),
});
export type StartBody = z.infer<typeof startBody>;

/** Starting work. */
export function startRoutes(client: Client): Hono {
  return new Hono().post('/sessions', async (c) =>
    c.json({ id: (await client.start(await bodyOf(c, startBody))).id }),
  );
}
