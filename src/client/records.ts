import { listRecords } from '../../activities/store/sessions.ts';
import type { SessionRecord } from '../../workflows/protocol/session.ts';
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
