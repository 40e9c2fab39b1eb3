import { condition, workflowInfo } from '@temporalio/workflow';
import { type Control, isInterrupted } from '../state/control.ts';

export interface Deadline {
  until: number;
  /** Names the timer in the Temporal UI. */
  reason: string;
}

export function historyIsLong(control: Control): boolean {
  const { historyLength, continueAsNewSuggested } = workflowInfo();
  return continueAsNewSuggested || historyLength >= control.profile.historyLimit;
}

/**
 * Waits until `ready` holds or the deadline passes. It also returns when the loop has something of its own to do: when
 * the history has grown long, or new settings arrive. A caller checks what it was waiting for, and the loop brings
 * it back if need be.
 */
export async function waitUninterrupted(
  control: Control,
  ready: () => boolean,
  deadline?: Deadline,
): Promise<void> {
  const arrival = workflowInfo().historyLength;
  const known = control.orders.configure;
  const hasNewSettings = (): boolean => ![known, undefined].includes(control.orders.configure);
  const wake = (): boolean =>
    ready() || hasNewSettings() || (workflowInfo().historyLength > arrival && historyIsLong(control));
  if (!deadline || ready()) return condition(wake);
  const left = deadline.until - Date.now();
  if (left > 0) await condition(wake, left, { summary: deadline.reason });
}

/** The same, but a stop, an interrupt or a rewind ends it too. */
export function wait(control: Control, ready: () => boolean, deadline?: Deadline): Promise<void> {
  return waitUninterrupted(control, () => ready() || isInterrupted(control), deadline);
}

/** Shows `what` in the session's status while `work` goes on. */
export async function showing<T>(control: Control, doing: Control['doing'], work: Promise<T>): Promise<T> {
  control.doing = doing;
  try {
    return await work;
  } finally {
    delete control.doing;
  }
}
