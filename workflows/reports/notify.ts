import {
  ChildWorkflowCancellationType,
  ParentClosePolicy,
  scheduleActivity,
  startChild,
  TemporalFailure,
} from '@temporalio/workflow';
import type { SessionEvent } from '../protocol/events.ts';
import type { Channel, Notice } from '../protocol/notice.ts';
import { WORKFLOW_TASK_TIMEOUT, type Report, type SessionRecord } from '../protocol/session.ts';
import { describePull, TEXT_LIMITS } from '../protocol/status.ts';
import { clip, oneLine } from '../protocol/text.ts';
import { VERSION } from '../protocol/version.ts';
import { attempt, type Input } from '../scheduling/perform.ts';

/**
 * Delivers one notice. As a workflow of its own it can retry for hours, while the session that started it
 * goes on, continues as new or ends.
 */
export async function notification(notice: Notice & { version: number }, channels: Channel[]): Promise<void> {
  const outcomes = await Promise.all(channels.map((channel) => attempt(deliver(notice, channel))));
  const failure = outcomes.find((outcome) => outcome instanceof TemporalFailure);
  if (failure) throw failure;
}

/** Starts a `notification` for each event of the report that a person should hear of. */
export async function announce({ record, events }: Report): Promise<void> {
  const channels = record.profile.notify;
  if (!channels?.length) return;
  for (const notice of events.flatMap((event) => noticeOf(event, record) ?? [])) {
    try {
      await startChild(notification, {
        workflowId: `${record.ref.id}/notification/${notice.id}`,
        workflowIdReusePolicy: 'REJECT_DUPLICATE',
        args: [{ ...notice, version: VERSION }, channels],
        parentClosePolicy: ParentClosePolicy.ABANDON,
        cancellationType: ChildWorkflowCancellationType.ABANDON,
        workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT,
        staticSummary: `notify: ${subjectOf(notice)}`,
      });
    } catch (error) {
      // The id is taken when the store was failing, and the event is reported again.
      if (!(error instanceof TemporalFailure)) throw error;
    }
  }
}

/** A request is announced by the session that asks, and all else only by a root. */
function noticeOf(event: SessionEvent, { ref, status }: SessionRecord): Notice | undefined {
  const about = {
    id: event.id,
    session: ref,
    task: oneLine(status.task, TEXT_LIMITS.summary),
    spent: status.spent,
  };
  if (event.type === 'request' && event.request.session === ref.id) {
    const request = { ...event.request, detail: clip(event.request.detail, TEXT_LIMITS.preview) };
    return { ...about, type: 'request', request };
  }
  if (event.type === 'ended' && !status.parent && !event.isRepeat) {
    return { ...about, type: 'ended', state: event.state, result: clip(event.result, TEXT_LIMITS.preview) };
  }
  if (event.type === 'pull-request' && !status.parent && !event.isUpdate)
    return { ...about, type: 'pull-request', state: status.state, pullRequest: event.pullRequest };
  return undefined;
}

function subjectOf(notice: Notice): string {
  if (notice.type === 'request') return `request ${notice.request.id}`;
  return notice.type === 'ended' ? notice.state : describePull(notice.pullRequest);
}

function deliver(notice: Notice, channel: Channel): Promise<void> {
  return scheduleActivity('notify', [{ notice, channel } satisfies Input<'notify'>, VERSION], {
    summary: channel,
    startToCloseTimeout: '30s',
    // About eight hours in all.
    retry: { initialInterval: '1s', maximumInterval: '5m', maximumAttempts: 100 },
  });
}
