import {
  ActivityFailure,
  ApplicationFailure,
  condition,
  scheduleActivity,
  scheduleLocalActivity,
} from '@temporalio/workflow';
import { HEARTBEATS_MISSED, type Activities, type Keyed, type Placement } from '../protocol/activities.ts';
import { TEXT_LIMITS } from '../protocol/status.ts';
import { oneLine } from '../protocol/text.ts';
import { VERSION } from '../protocol/version.ts';
import { areChecksOutdated, isInterrupted, type Control } from '../state/control.ts';
import { keyOf, markFinished } from '../state/keys.ts';
import { knownHost, needsPlacing, recordHost } from './host.ts';
import { showing } from './waiting.ts';

type Name = keyof Activities;
export type Input<N extends Name> = Parameters<Activities[N]>[0];
export type Output<N extends Name> = Awaited<ReturnType<Activities[N]>>;
type KeyedName = { [N in Name]: Input<N> extends Keyed ? N : never }[Name];

/** The work that a person's stop or interrupt ends early. Anything else is brief, and is left to finish. */
const HALTABLE: ReadonlySet<Name> = new Set([
  'scriptUnits',
  'guard',
  'callModel',
  'compact',
  'judge',
  'runTool',
  'stopHooks',
]);

/** So are these, which run the checks or the setup. A change to those ends them early too. */
const CHECKS: ReadonlySet<Name> = new Set(['setup', 'verify', 'finalVerify', 'briefAuditor']);

/** These may run the user's setup command, for which a stop does not wait. A rewind is itself an interrupt. */
const STOPPABLE: ReadonlySet<Name> = new Set(['prepare', 'rewind', 'sync', 'takeIn', 'relist', 'sweep']);

const HEARTBEAT_MS = 1000;

/** How long a stop waits for work that should be brief, such as the last checkpoint. */
const STOP_PATIENCE = '10s';
/** Signals wait for a local activity. It takes this long only if the worker that did its work is gone. */
const LOCAL_PATIENCE = '1s';

/** The second argument lets a worker tell the activities of earlier versions, which it does not run, from its own. */
export function activity<N extends Name>(
  name: N,
  summary: string,
  input: Input<N>,
  { host, heartbeatMs = HEARTBEAT_MS }: { host?: Placement; heartbeatMs?: number } = {},
): Promise<Output<N>> {
  return scheduleActivity(name, [input, VERSION], {
    taskQueue: host?.queue,
    scheduleToStartTimeout: host?.timeoutMs,
    summary: oneLine(summary, TEXT_LIMITS.summary),
    // The heartbeat finds a dead worker. Commands and streams have limits of their own, which leave out
    // the time that the host sleeps, as Temporal's would not.
    heartbeatTimeout: heartbeatMs * HEARTBEATS_MISSED,
    startToCloseTimeout: '365d',
    // An activity gives up on an error after a few tries. The other attempts are for workers that die.
    retry: { initialInterval: '200ms', maximumInterval: '1s', maximumAttempts: 100 },
  });
}

/**
 * Runs an activity where the workspace is. If that host is gone, it runs on the next, under the same key. The outcome of
 * work that `isDone` already is fetched by a local activity, which needs no trip through the server.
 */
export function atWorkspace<N extends KeyedName>(
  control: Control,
  name: N,
  summary: string,
  input: Input<N>,
  isDone = false,
): Promise<Output<N>> {
  const { heartbeatMs } = control.profile;
  const onHost = async (known?: Placement): Promise<Output<N>> => {
    const host = known ?? recordHost(control, await activity('place', 'find a host', { of: control.ref }));
    return activity(name, summary, input, { host, heartbeatMs }).catch((error: unknown) => {
      if (needsPlacing(error)) return onHost();
      throw error;
    });
  };
  // A workflow's tasks may be on any host, and its local activities with them.
  if (control.profile.placed) return onHost(knownHost(control));
  const remotely = (): Promise<Output<N>> => activity(name, summary, input, { heartbeatMs });
  return isDone ? localActivity(name, summary, input).catch(remotely) : remotely();
}

/** The UI's timeline shows only the type of a local activity, so a tool call's type is its summary. */
function localActivity<N extends Name>(name: N, summary: string, input: Input<N>): Promise<Output<N>> {
  return scheduleLocalActivity(name === 'runTool' ? summary : name, [input, VERSION], {
    summary,
    startToCloseTimeout: LOCAL_PATIENCE,
    retry: { maximumAttempts: 1 },
  });
}

/** Does one piece of keyed work. If it fails, the next call uses the same key, and so repeats nothing. */
export async function perform<N extends KeyedName>(
  control: Control,
  name: N,
  summary: string,
  input: Omit<Input<N>, keyof Keyed>,
  { subject, isDone }: { subject?: string | number; isDone?: boolean } = {},
): Promise<Output<N>> {
  const work = performAs(control, keyOf(control, name, subject), name, summary, input, isDone);
  const outcome = await showing(control, { what: summary }, work);
  markFinished(control, name);
  control.activeMs += outcome.awakeMs;
  return outcome;
}

/** The same under a given key, for work that goes on beside the loop. */
export function performAs<N extends KeyedName>(
  control: Control,
  key: string,
  name: N,
  summary: string,
  input: Omit<Input<N>, keyof Keyed>,
  isDone = false,
): Promise<Output<N>> {
  const work = atWorkspace(control, name, summary, { ...input, session: control.ref, key }, isDone);
  if (STOPPABLE.has(name)) return haltable(control, [key], work, () => control.stopping !== undefined);
  if (CHECKS.has(name))
    return haltable(control, [key], work, () => isInterrupted(control) || areChecksOutdated(control));
  if (HALTABLE.has(name)) return haltable(control, [key], work);
  return name === 'release' ? work : haltable(control, [key], work, () => false);
}

/**
 * Halts the work under `keys` if a person interrupts. Temporal's own cancellation will not do: it is never
 * delivered if the worker dies, which would leave the command running and its output unread.
 */
export async function haltable<T>(
  control: Control,
  keys: string[],
  work: Promise<T>,
  isWanted = () => isInterrupted(control),
): Promise<T> {
  let settled = false;
  const settle = (): boolean => (settled = true);
  work.then(settle, settle);
  const isStopping = (): boolean => control.stopping !== undefined;
  await condition(() => settled || isWanted() || isStopping());
  if (!settled && isWanted()) await attempt(activity('halt', 'interrupt', { of: control.ref, keys }));
  await condition(() => settled || isStopping());
  if (!settled && !(await condition(() => settled, STOP_PATIENCE, { summary: 'let the work finish' })))
    await attempt(activity('halt', 'give up', { of: control.ref, keys, giveUp: true }));
  return work;
}

/** The activity's result, or its failure as a value. Any other error is a bug, and fails the workflow task. */
export async function attempt<T>(work: Promise<T>): Promise<T | ActivityFailure> {
  try {
    return await work;
  } catch (error) {
    if (error instanceof ActivityFailure) return error;
    throw error;
  }
}

export function causeOf(failure: ActivityFailure): { message: string; type?: string } {
  const { cause } = failure;
  if (cause instanceof ApplicationFailure) return { message: cause.message, type: cause.type ?? undefined };
  return { message: `The worker kept dying or freezing during ${failure.activityType ?? 'this work'}.` };
}
