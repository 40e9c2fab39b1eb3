// Reading an API request.
import type { Context } from 'hono';
import type * as z from 'zod';
import { UsageError } from '../../../activities/system/errors.ts';
import type { Client } from '../../client/client.ts';
import type { Session } from '../../client/session.ts';
import { describeIssues } from '../problems.ts';

/** The session that the path's `:id` names. */
export function sessionOf(client: Client, c: Context): Promise<Session> {
  return client.session(c.req.param('id') ?? '');
}

export async function bodyOf<T>(c: Context, schema: z.ZodType<T>): Promise<T> {
  return parse(schema, await c.req.json().catch(() => undefined));
}

export function parse<T>(schema: z.ZodType<T>, input: unknown): T {
  const parsed = schema.safeParse(input, { reportInput: true });
  if (parsed.success) return parsed.data;
  throw new UsageError(describeIssues(parsed.error.issues));
}

/** The answer to an order. `queued`: the session has it, and acts on it after the work in hand. */
export interface Ordered {
  outcome: 'accepted' | 'queued';
}
