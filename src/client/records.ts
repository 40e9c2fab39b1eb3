import { listRecords } from '../../activities/store/sessions.ts';
import type { SessionRecord } from '../../workflows/protocol/session.ts';
import type { Request, Status } from '../../workflows/protocol/status.ts';
import { configuredCluster } from '../engine/index.ts';
import type { Context } from './context.ts';

const QUERIES_AT_ONCE = 16;

/**
 * Every session's record. On a cluster, a store that is not shared lacks what workers elsewhere have written,
 * so the workflows that it does not have are asked for theirs.
 */
export async function allRecords({ store, env, link }: Context): Promise<SessionRecord[]> {
  const records = await listRecords(store);
  if (store.shared || !configuredCluster(env)) return records;

  const stored = new Set(records.map(({ ref }) => ref.id));
  const missing = (await link.call((temporal) => temporal.sessions())).filter((id) => !stored.has(id));
  for (let start = 0; start < missing.length; start += QUERIES_AT_ONCE) {
    const ids = missing.slice(start, start + QUERIES_AT_ONCE);
    const answers = await link.call((temporal) => Promise.all(ids.map((id) => temporal.record(id))));
    for (const answer of answers) if (!('failure' in answer)) records.push(answer);
  }
  return records;
}

export function newestFirst(statuses: Status[]): Status[] {
  return statuses.toSorted((a, b) => Date.parse(b.startedAt) - Date.parse(a.startedAt));
}

/** Their open requests, oldest first. One that a parent lists too counts once. */
export function requestsOf(records: SessionRecord[]): Request[] {
  return records
    .flatMap(({ status: { id, requests } }) => requests.filter(({ session }) => session === id))
    .sort((a, b) => Date.parse(a.openedAt) - Date.parse(b.openedAt));
}
