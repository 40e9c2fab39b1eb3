import type { Client } from '@temporalio/client';
import { Runtime } from '@temporalio/worker';
import type { Keyring } from '../../activities/model/credentials.ts';
import { listRecords } from '../../activities/store/sessions.ts';
import type { Store } from '../../activities/store/store.ts';
import { KEY_ARRIVED_SIGNAL, WAITING_FOR_KEY } from '../../workflows/protocol/faults.ts';
import type { SessionRecord } from '../../workflows/protocol/session.ts';
import { hasEnded } from '../../workflows/protocol/status.ts';
import { VERSION } from '../../workflows/protocol/version.ts';
import type { HandOvers } from './hand-over.ts';

/** None if the store fails, which only makes them wait longer. */
export async function storedSessions(store: Store): Promise<SessionRecord[]> {
  return (await listRecords(store).catch(warn)) ?? [];
}

/**
 * Signals the sessions that wait for what this worker has: its version, a key or a token. If that fails they only wait longer,
 * for their next activity or their next try.
 */
export async function wakeSessions(
  client: Client,
  records: SessionRecord[],
  handOvers: HandOvers,
  keyring: Keyring,
): Promise<void> {
  for (const { version = 1, ref, status, following } of records.filter(
    ({ status }) => !hasEnded(status.state),
  )) {
    if (version < VERSION) await handOvers.ask({ workflowId: ref.id }).catch(warn);
    else if ((status.doing === WAITING_FOR_KEY && keyring.all().length > 0) || following?.setbacks)
      await client.workflow.getHandle(ref.id).signal(KEY_ARRIVED_SIGNAL).catch(warn);
  }
}

function warn(error: unknown): undefined {
  Runtime.instance().logger.warn('A session was not woken', { error });
}
