import { Hono } from 'hono';
import { type Request, type Status, TEXT_LIMITS } from '../../../workflows/protocol/status.ts';
import { oneLine } from '../../../workflows/protocol/text.ts';
import type { Client } from '../../client/client.ts';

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

/** All sessions at a glance. */
export function overviewRoutes(client: Client): Hono {
  return new Hono().get('/overview', async (c) => {
    const [sessions, inbox] = await Promise.all([client.list(), client.inbox()]);
    return c.json({ sessions: sessions.map(rowOf), inbox, folder: process.cwd() } satisfies Overview);
  });
}

function rowOf(status: Status): SessionRow {
  const { id, state, task, repo, steps, spent, doing, units, startedAt, pullRequests } = status;
  const facts = { id, state, repo, steps, spent, doing, units, startedAt, pullRequests };
  return { ...facts, task: oneLine(task, TEXT_LIMITS.summary) };
}
