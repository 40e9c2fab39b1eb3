// The only module of the client that loads Temporal's, which takes longer than all of `belay ls`.
import {
  Client,
  Connection,
  isGrpcServiceError,
  QueryNotRegisteredError,
  ServiceError,
  WorkflowExecutionAlreadyStartedError,
  WorkflowNotFoundError,
} from '@temporalio/client';
import { setTimeout as sleep } from 'node:timers/promises';
import { isLoopbackHost } from '../../activities/system/proxy.ts';
import { WORKFLOW_TASK_TIMEOUT, type Launch, type SessionRecord } from '../../workflows/protocol/session.ts';
import { queries, type Receipt, type SignalName } from '../../workflows/protocol/signals.ts';
import { TEXT_LIMITS } from '../../workflows/protocol/status.ts';
import { oneLine } from '../../workflows/protocol/text.ts';
import { allQueues, type TemporalTarget } from '../engine/target.ts';
import type { NewWorkflow } from '../worker/messages.ts';

/** gRPC's CANCELLED, UNKNOWN, DEADLINE_EXCEEDED, RESOURCE_EXHAUSTED, FAILED_PRECONDITION, ABORTED, INTERNAL, UNAVAILABLE. */
const PASSING_CODES = new Set<number>([1, 2, 4, 8, 9, 10, 13, 14]);
/** One failed workflow task can be a worker that was shut down in the middle of it. */
const STUCK_FROM_ATTEMPT = 3;
/**
 * A busy workflow holds one query at a time, and one whose task is on its third attempt, as after several crashes, takes
 * none. Neither is an outage.
 */
const QUERY_TOO_SOON = /query buffer is full|Workflow Task in failed state/;
const QUERY_PAUSE_MS = 100;
/** Asking an ended workflow for its record makes a worker replay it. */
const ENDED_LISTED = 20;

export type Run =
  /** `failure` is why its workflow tasks keep failing. */
  | { state: 'open'; failure?: string }
  /** It ended by itself, having told the store. */
  | { state: 'finished' }
  | { state: 'terminated' }
  | { state: 'unknown' };

/** Temporal's API in Belay's terms. The link retries what fails here. */
export class Temporal {
  readonly #client: Client;

  constructor(readonly target: TemporalTarget) {
    // Left to itself, gRPC would send even a loopback connection through `https_proxy`.
    const isLocal = isLoopbackHost(target.address.replace(/:\d+$/, ''));
    const channelArgs = isLocal ? { 'grpc.enable_http_proxy': 0 } : {};
    const connection = Connection.lazy({ ...target.connectionOptions, channelArgs, interceptors: [] });
    this.#client = new Client({ connection, namespace: target.namespace });
  }

  within<T>(timeoutMs: number, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    return this.#client.withAbortSignal(signal, () =>
      this.#client.withDeadline(Date.now() + timeoutMs, work),
    );
  }

  start(workflow: NewWorkflow): Promise<boolean> {
    return startWorkflow(this.#client, this.target, workflow);
  }

  /** A signal to a workflow that has just closed is dropped, which the missing receipt shows. */
  async signal(id: string, name: SignalName, payload: object): Promise<void> {
    await ifFound(this.#client.workflow.getHandle(id).signal(name, payload));
  }

  async signalWithStart(id: string, name: SignalName, payload: object, launch: Launch): Promise<void> {
    const options = { ...startOptions(this.target, id, launch), signal: name, signalArgs: [payload] };
    await this.#client.workflow.signalWithStart(launch.profile.campaign ? 'campaign' : 'session', options);
  }

  async terminate(id: string, reason: string): Promise<void> {
    await ifFound(this.#client.workflow.getHandle(id).terminate(reason));
  }

  async describe(id: string): Promise<Run> {
    const found = await ifFound(this.#client.workflow.getHandle(id).describe());
    if (!found) return { state: 'unknown' };
    const { name } = found.status;
    if (name === 'COMPLETED' || name === 'FAILED') return { state: 'finished' };
    if (name !== 'RUNNING' && name !== 'CONTINUED_AS_NEW') return { state: 'terminated' };
    const isRetried = (found.raw.pendingWorkflowTask?.attempt ?? 0) >= STUCK_FROM_ATTEMPT;
    return { state: 'open', failure: isRetried ? await this.#taskFailure(id, found.runId) : undefined };
  }

  /** The workflow's record, or why its code cannot give one. */
  async record(id: string): Promise<SessionRecord | { failure: string }> {
    try {
      return await this.#query<SessionRecord>(id, queries.record);
    } catch (error) {
      // The SDK gives this name to every query that the worker fails, as it does when a replay goes wrong.
      if (error instanceof QueryNotRegisteredError) return { failure: error.message };
      throw error;
    }
  }

  async receipt(id: string, nonce: string): Promise<Receipt | undefined> {
    return (await ifFound(this.#query<Receipt | null>(id, queries.receipt, nonce))) ?? undefined;
  }

  /** The ids of the task queue's running sessions, and of the last ones that ended by themselves. */
  async sessions(): Promise<string[]> {
    const queues = allQueues(this.target).map((name) => JSON.stringify(name));
    const ours = `TaskQueue IN (${queues.join(', ')}) AND WorkflowType IN ('session', 'campaign')`;
    const ids = new Set<string>();
    const list = (filter: string) =>
      this.#client.workflow.list({ query: `${ours} AND ExecutionStatus ${filter}` });
    for await (const { workflowId } of list("= 'Running'")) ids.add(workflowId);
    const limit = ids.size + ENDED_LISTED;
    for await (const { workflowId } of list("IN ('Completed', 'Failed')"))
      if (ids.add(workflowId).size >= limit) break;
    return [...ids];
  }

  /** How many workers of this version have lately polled. */
  async workers(): Promise<number> {
    const { namespace, workQueue } = this.target;
    const request = { namespace, taskQueue: { name: workQueue } };
    return (await this.#client.workflowService.describeTaskQueue(request)).pollers.length;
  }

  close(): Promise<void> {
    return this.#client.connection.close();
  }

  /** Waits its turn, until the call's deadline. */
  async #query<T>(id: string, name: string, ...args: string[]): Promise<T> {
    for (;;) {
      try {
        return await this.#client.workflow.getHandle(id).query<T, string[]>(name, ...args);
      } catch (error) {
        if (!QUERY_TOO_SOON.test(serviceProblem(error)?.message ?? '')) throw error;
        await sleep(Math.random() * QUERY_PAUSE_MS);
      }
    }
  }

  /** Tasks are also retried when workers die, which leaves a timeout in the history and is no fault. */
  async #taskFailure(workflowId: string, runId: string): Promise<string | undefined> {
    const { history } = await this.#client.workflowService.getWorkflowExecutionHistoryReverse({
      namespace: this.target.namespace,
      execution: { workflowId, runId },
      maximumPageSize: 100,
    });
    const outcome = history?.events?.find(
      (event) => event.workflowTaskFailedEventAttributes ?? event.workflowTaskCompletedEventAttributes,
    );
    return outcome?.workflowTaskFailedEventAttributes?.failure?.message ?? undefined;
  }
}

/** Returns false if the id is taken. */
export async function startWorkflow(
  client: Client,
  target: TemporalTarget,
  { type, id, input }: NewWorkflow,
): Promise<boolean> {
  try {
    const options = {
      ...startOptions(target, id, input),
      workflowIdReusePolicy: 'REJECT_DUPLICATE',
    } as const;
    await client.workflow.start(type, options);
    return true;
  } catch (error) {
    if (error instanceof WorkflowExecutionAlreadyStartedError) return false;
    throw error;
  }
}

function startOptions({ workQueue }: TemporalTarget, id: string, launch: Launch) {
  return {
    workflowId: id,
    taskQueue: workQueue,
    args: [launch] as [Launch],
    workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT,
    staticSummary: oneLine(launch.task, TEXT_LIMITS.summary),
  } as const;
}

/** What Temporal or the network said, and whether another try may go better. Undefined for any other error. */
export function serviceProblem(error: unknown): { message: string; passing: boolean } | undefined {
  const cause = error instanceof ServiceError ? error.cause : error;
  if (!isGrpcServiceError(cause)) return undefined;
  return { message: cause.details, passing: PASSING_CODES.has(cause.code) };
}

async function ifFound<T>(attempt: Promise<T>): Promise<T | undefined> {
  try {
    return await attempt;
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return undefined;
    throw error;
  }
}
