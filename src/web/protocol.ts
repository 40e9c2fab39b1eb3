// What the server and the page agree on. The page imports only types from here.
import * as z from 'zod';
import { budget, mode } from '../../workflows/protocol/options.ts';
import type { Request, Status } from '../../workflows/protocol/status.ts';

export type SessionRow = Pick<
  Status,
  'id' | 'state' | 'task' | 'repo' | 'steps' | 'spent' | 'doing' | 'units' | 'startedAt' | 'pullRequests'
>;

export interface Overview {
  sessions: SessionRow[];
  inbox: Request[];
  /** Where `belay ui` was started. */
  folder: string;
}

export interface Patch {
  text: string;
  clipped: boolean;
}

export const startBody = z.strictObject({
  task: z.string(),
  repo: z.string().min(1),
  mode: mode.optional(),
  verify: z.string().optional(),
  review: z.boolean().optional(),
  budget: budget.optional(),
});
export type StartBody = z.infer<typeof startBody>;

/** An answer always names its request, so that it cannot apply to one that opened after the page was drawn. */
const answer = { request: z.string(), message: z.string().optional() };

export const action = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('approve'), ...answer, remember: z.boolean().optional() }),
  z.strictObject({ type: z.literal('deny'), ...answer }),
  z.strictObject({ type: z.literal('send'), text: z.string(), interrupt: z.boolean().optional() }),
  z.strictObject({ type: z.literal('budget'), budget }),
  z.strictObject({ type: z.enum(['rewind', 'fork']), step: z.int().nonnegative() }),
  z.strictObject({ type: z.enum(['pause', 'resume', 'stop']) }),
]);
export type Action = z.infer<typeof action>;
