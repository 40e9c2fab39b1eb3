import type { WorkerOptions } from '@temporalio/worker';

/** Chosen so that a session goes on within 10 s of a crash, and a worker stays small. */
export const TUNING = {
  // How long a task waits for the worker that last ran its session, which may be dead.
  stickyQueueScheduleToStartTimeout: '2s',
  // A stop reaches an activity only in the reply to a heartbeat.
  maxHeartbeatThrottleInterval: '500ms',
  defaultHeartbeatThrottleInterval: '500ms',
  // Parked sessions fall out of the cache and cost no memory. The default grows with the heap's limit.
  maxCachedWorkflows: 100,
  maxConcurrentWorkflowTaskExecutions: 40,
  maxConcurrentWorkflowTaskPolls: 8,
  // Activities mostly wait, for a model or a command.
  maxConcurrentActivityTaskExecutions: 500,
  maxConcurrentActivityTaskPolls: 8,
  maxEagerActivityReservationsPerWorkflowTask: 10,
} satisfies Partial<WorkerOptions>;

export const OWN_QUEUE_TUNING = {
  // Each open poll of a frozen host swallows one attempt, and so delays the move to another host by a heartbeat.
  maxConcurrentActivityTaskPolls: 2,
} satisfies Partial<WorkerOptions>;

/** For a cluster's queues of earlier versions, whose runs only pass through. */
export const OLD_QUEUE_TUNING = {
  maxConcurrentWorkflowTaskPolls: 2,
  maxConcurrentActivityTaskPolls: 2,
} satisfies Partial<WorkerOptions>;
