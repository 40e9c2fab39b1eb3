import { Hono } from 'hono';
import { LRUCache } from 'lru-cache';
import type { SessionRecord } from '../../../workflows/protocol/session.ts';
import { type Request, type Status, TEXT_LIMITS } from '../../../workflows/protocol/status.ts';
import { oneLine } from '../../../workflows/protocol/text.ts';
import type { Client } from '../../client/client.ts';
import { runningCommands } from '../../client/commands.ts';
import type { Context } from '../../client/context.ts';
import { inspect } from '../../client/inspect.ts';
import { allRecords, newestFirst, requestsOf } from '../../client/records.ts';

export type SessionRow = Pick<
  Status,
  'id' | 'state' | 'task' | 'repo' | 'steps' | 'spent' | 'doing' | 'units' | 'startedAt' | 'pullRequests'
>;

/** Where a request comes from. `task` is that of the session which a person started. */
export interface Asker {
  repo: string;
  task: string;
  unit?: string;
  /** Such as `explore-1`. */
  subagent?: string;
}

export interface Overview {
  sessions: SessionRow[];
  inbox: Request[];
  /** By the `session` of each request. */
  askers: Record<string, Asker>;
  /** Nothing runs, whatever the sessions' states say. */
  isEngineDown: boolean;
  /** Where `belay ui` was started. */
  folder: string;
}

const COMMANDS_REMEMBERED = 1000;

/** All sessions at a glance. */
export function overviewRoutes(_: Client, context: Context): Hono {
  const catchUp = statusDuringCommands(context);
  return new Hono()
    .get('/overview', async (c) => {
      const [records, isUp] = await Promise.all([allRecords(context), context.link.isAvailable()]);
      const roots = records.filter(({ status }) => !status.parent);
      const statuses = isUp ? await Promise.all(roots.map(catchUp)) : roots.map(({ status }) => status);
      return c.json({
        sessions: newestFirst(statuses).map(rowOf),
        inbox: requestsOf(records),
        askers: askersOf(records),
        isEngineDown: !isUp,
        folder: process.cwd(),
      } satisfies Overview);
    })
    .post('/engine', async (c) => {
      await context.link.ensure();
      return c.json({});
    });
}

/**
 * A step reaches the store with the next model call, so during a long command the record is a step behind. The workflow
 * is then asked, once for each command. Nothing waits for it, since its worker may be down.
 */
function statusDuringCommands(context: Context): (record: SessionRecord) => Promise<Status> {
  const known = new LRUCache<string, Status, string>({
    max: COMMANDS_REMEMBERED,
    fetchMethod: async (_call, _stale, { context: id }) => (await inspect(context, id)).record.status,
  });
  return async (record) => {
    const { status } = record;
    if (status.state !== 'running') return status;
    const command = (await runningCommands(context.store, record)).find(
      ({ session }) => session === status.id,
    );
    if (!command) return status;
    known.fetch(command.call, { context: status.id }).catch(() => undefined);
    const live = known.peek(command.call);
    return live && live.steps > status.steps ? live : status;
  };
}

function askersOf(records: SessionRecord[]): Record<string, Asker> {
  const byUuid = new Map(records.map(({ ref, status }) => [ref.uuid, status]));
  const asking = records.filter(({ status }) => status.requests.length > 0);
  return Object.fromEntries(
    asking.map(({ ref, status, profile }) => {
      const line = [...ref.ancestors.flatMap((uuid) => byUuid.get(uuid) ?? []), status];
      const task = oneLine((line[0] ?? status).task, TEXT_LIMITS.summary);
      const unit = line.find(({ unit }) => unit)?.unit?.name;
      const subagent = profile.kind === 'subagent' ? status.id.split('.').at(-1) : undefined;
      return [status.id, { repo: status.repo, task, unit, subagent }];
    }),
  );
}

function rowOf(status: Status): SessionRow {
  const { id, state, task, repo, steps, spent, doing, units, startedAt, pullRequests } = status;
  const facts = { id, state, repo, steps, spent, doing, units, startedAt, pullRequests };
  return { ...facts, task: oneLine(task, TEXT_LIMITS.summary) };
}
