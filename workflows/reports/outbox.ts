import { ActivityFailure, condition } from '@temporalio/workflow';
import type { SessionEvent } from '../protocol/events.ts';
import type { Report } from '../protocol/session.ts';
import { activity, attempt } from '../scheduling/perform.ts';
import type { Control } from '../state/control.ts';
import { announce } from './notify.ts';
import { type Progress, recordOf } from './status.ts';
import { indexCost, indexForSearch } from './temporal-ui.ts';

const RETRY_MS = 30_000;

/** All that the store has not yet been told. It stays in the outbox until `delivered`. */
export function report(control: Control, progress: Progress): Report {
  control.counters.revision++;
  const { events, steps } = control.outbox;
  // Events come first, for whoever reads this input in the Temporal UI.
  return { events: [...events], steps: [...steps], record: recordOf(control, progress) };
}

export function delivered(control: Control, sent: Report): void {
  const { outbox } = control;
  outbox.events = outbox.events.filter((event) => !sent.events.includes(event));
  outbox.steps = outbox.steps.filter((step) => !sent.steps.includes(step));
  indexCost(control);
}

/** Whether the log is up to date, or as near as a failing store allows. An ending waits for the store. */
export function isFlushed({ outbox, ended }: Control): boolean {
  return outbox.events.length === 0 || (outbox.failing && !ended);
}

/**
 * Runs beside the loop, writing events to the store as they come. An ordinary step makes no event here:
 * its record travels with the next model call, which spares the step an activity.
 */
export async function publishEvents(control: Control, progress: () => Progress): Promise<never> {
  const { outbox } = control;
  for (;;) {
    await condition(() => outbox.events.length > 0);
    const sent = report(control, progress());
    // The events stay in the outbox until both are done, which keeps the run from closing before then.
    const [result] = await Promise.all([
      attempt(activity('publish', headline(sent.events), sent)),
      announce(sent),
    ]);
    outbox.failing = result instanceof ActivityFailure;
    if (result instanceof ActivityFailure) {
      await condition(() => outbox.events.at(-1) !== sent.events.at(-1), RETRY_MS, { summary: 'the store' });
      outbox.failing = false;
    } else {
      delivered(control, sent);
      if (result.searchable) indexForSearch(control, sent.record.status);
    }
  }
}

/** Names the activity after what it records, so that the timeline tells who decided what. */
function headline(events: SessionEvent[]): string {
  return [...new Set(events.map(describe))].join('; ');
}

function describe(event: SessionEvent): string {
  switch (event.type) {
    case 'request':
      return `request ${event.request.id}: ${event.request.summary}`;
    case 'decision':
      return `${event.decision === 'allow' ? 'allowed' : 'denied'} by ${event.by}: ${event.request.summary}`;
    case 'request-closed':
      return `request ${event.request} closed`;
    case 'child-started':
      return `${event.child} started`;
    case 'child-ended':
      return `${event.child} ${event.state}`;
    case 'rewound':
      return `rewound to step ${event.to}`;
    case 'message':
      return `message: ${event.text}`;
    case 'note':
      return event.text;
    case 'retry':
      return event.reason;
    case 'ended':
      return event.state;
    default:
      return 'by' in event && event.by ? `${event.type} by ${event.by}` : event.type;
  }
}
