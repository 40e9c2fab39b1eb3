// Temporal learns of a dead worker only from missing heartbeats. The engine's next worker knows at once, and tells it.
import { hostname } from 'node:os';
import type { Client } from '@temporalio/client';
import { batchesOf } from '../../activities/system/batches.ts';
import { identify } from '../../activities/system/process.ts';
import type { SessionRecord } from '../../workflows/protocol/session.ts';

const SESSIONS_AT_ONCE = 16;
/** `PENDING_ACTIVITY_STATE_STARTED` */
const STARTED = 2;

const FAILURE = {
  message: 'The worker ended during this attempt.',
  applicationFailureInfo: { type: 'WorkerEnded' },
};

/** Frees what dead workers hold of the running sessions. Whatever this misses, Temporal's timeouts free a little later. */
export async function reclaimWork(client: Client, records: SessionRecord[]): Promise<void> {
  const running = records.filter(({ status }) => status.state === 'running');
  for (const batch of batchesOf(running, SESSIONS_AT_ONCE))
    await Promise.allSettled(batch.map(({ ref }) => reclaim(client, ref.id)));
}

async function reclaim(
  { workflowService, options: { namespace } }: Client,
  workflowId: string,
): Promise<void> {
  const { workflowExecutionInfo, pendingActivities } = await workflowService.describeWorkflowExecution({
    namespace,
    execution: { workflowId },
  });
  const { execution } = workflowExecutionInfo ?? {};
  // Otherwise its next task would first be offered to the dead worker, which had the run in its cache.
  await workflowService.resetStickyTaskQueue({ namespace, execution });
  for (const { activityId, state, lastWorkerIdentity } of pendingActivities) {
    if (Number(state) !== STARTED || !hasEnded(lastWorkerIdentity ?? '')) continue;
    await workflowService.respondActivityTaskFailedById({
      namespace,
      ...execution,
      activityId,
      failure: FAILURE,
    });
  }
}

/** Temporal's SDK names a worker `pid@host`. */
function hasEnded(worker: string): boolean {
  const [pid, host] = worker.split('@');
  return host === hostname() && !identify(Number(pid));
}
