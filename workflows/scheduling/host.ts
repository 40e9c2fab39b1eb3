import { ActivityFailure, ApplicationFailure, TimeoutFailure } from '@temporalio/workflow';
import { MOVED, type Placement } from '../protocol/activities.ts';
import { type Control, note } from '../state/control.ts';

/** Whether an activity failed only because its host is away, or no longer has the workspace. */
export function needsPlacing(error: unknown): boolean {
  const cause = error instanceof ActivityFailure ? error.cause : undefined;
  if (cause instanceof TimeoutFailure) return cause.timeoutType === 'SCHEDULE_TO_START';
  return cause instanceof ApplicationFailure && cause.type === MOVED;
}

export function knownHost({ host, ref }: Control): Placement | undefined {
  return host?.spec === ref.spec ? host : undefined;
}

export function recordHost(control: Control, host: Placement): Placement {
  const earlier = knownHost(control)?.name;
  if (earlier && earlier !== host.name) {
    note(control, `The host ${earlier} is gone, so the session goes on at ${host.name}.`, 'warning');
  }
  control.profile.workspace = host.workspace;
  return (control.host = host);
}
