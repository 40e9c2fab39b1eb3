import { ActivityFailure, condition } from '@temporalio/workflow';
import type { SessionEvent } from '../protocol/events.ts';
import type { Report, Snapshot } from '../protocol/session.ts';
import { describePull } from '../protocol/status.ts';
import { plural } from '../protocol/text.ts';
import { activity, attempt } from '../scheduling/perform.ts';
import { note, type Control } from '../state/control.ts';
import { announce } from './notify.ts';
import { recordOf, type Progress } from './status.ts';
import { indexCost, indexForSearch } from './temporal-ui.ts';

const RETRY_MS = 30_000;
/** Characters of events in one report, and in a continue-as-new. Temporal limits each payload to 2 MiB. */
const BATCH_CHARACTERS = 50_000;
const CARRIED_CHARACTERS = 350_000;

/** What the store has not yet been told, with as many events as fit. They stay in the outbox until `delivered`. */
export function report(control: Control, progress: Progress, snapshot: Snapshot | undefined): Report {
  control.counters.revision++;
  const { events, steps } = control.outbox;
  const batch = events.slice(0, Math.max(1, countThatFit(events, BATCH_CHARACTERS)));
  // Events come first, for whoever reads this input in the Temporal UI.
  return { events: batch, steps: [...steps], record: recordOf(control, progress), snapshot };
}

export function delivered(control: Control, sent: Report): void {
  const { outbox } = control;
  outbox.events = outbox.events.filter((event) => !sent.events.includes(event));
  outbox.steps = outbox.steps.filter((step) => !sent.steps.includes(step));
  if (sent.record.counters.revision > (outbox.saveAfter ?? Infinity)) delete outbox.saveAfter;
  if (outbox.lost)
    note(
      control,
      `This log lacks ${plural(outbox.lost, 'event')} that piled up before the store could take them.`,
      'warning',
    );
  delete outbox.lost;
  indexCost(control);
}

/** Whether the log is up to date, or as near as a failing store allows. An ending waits for the store. */
export function isFlushed({ outbox, ended }: Control): boolean {
  return outbox.events.length === 0 || (outbox.failing && !ended);
}

/** Waits until the store has the state as it is now. For a step that could not be taken again from an earlier one. */
export async function save(control: Control): Promise<void> {
  const { outbox } = control;
  outbox.saveAfter = control.counters.revision;
  await condition(() => outbox.saveAfter === undefined || outbox.failing);
}

/** Before a continue-as-new. Only a store that has long been failing leaves more events than fit. */
export function trimOutbox({ outbox }: Control): void {
  const kept = countThatFit(outbox.events.toReversed(), CARRIED_CHARACTERS);
  const { length } = outbox.events.splice(0, outbox.events.length - kept);
  if (length > 0) outbox.lost = (outbox.lost ?? 0) + length;
}

/**
 * Runs beside the loop, writing events to the store as they come. An ordinary step makes no event here:
 * its record travels with the next model call, which spares the step an activity.
 */
export async function publishEvents(control: Control, nextReport: () => Report): Promise<never> {
  const { outbox } = control;
  for (;;) {
    await condition(() => outbox.events.length > 0 || outbox.saveAfter !== undefined);
    const sent = nextReport();
    // The events stay in the outbox until both are done, which keeps the run from closing before then.
    const [result] = await Promise.all([
      attempt(activity('publish', headline(sent.events), sent)),
      announce(sent),
    ]);
    outbox.failing = result instanceof ActivityFailure;
    if (result instanceof ActivityFailure) {
      const last = outbox.events.at(-1);
      await condition(() => outbox.events.at(-1) !== last, RETRY_MS, { summary: 'the store' });
      outbox.failing = false;
    } else {
      delivered(control, sent);
      if (result.searchable) indexForSearch(control, sent.record.status);
    }
  }
}

/** Names the activity after what it records, so that the timeline tells who decided what. */
function headline(events: SessionEvent[]): string {
  return [...new Set(events.map(describe))].join('; ') || 'save the state';
}

function countThatFit(events: SessionEvent[], characters: number): number {
  const firstTooMany = events.findIndex((event) => (characters -= JSON.stringify(event).length) < 0);
  return firstTooMany === -1 ? events.length : firstTooMany;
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
    case 'pull-request':
      return describePull(event.pullRequest);
    case 'retry':
      return event.reason;
    case 'ended':
      return event.state;
    default:
      return 'by' in event && event.by ? `${event.type} by ${event.by}` : event.type;
  }
}
