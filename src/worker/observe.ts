import type { ActivityInterceptorsFactory } from '@temporalio/worker';
import { LRUCache } from 'lru-cache';
import { messageOf } from '../../activities/system/errors.ts';
import type { SessionRef } from '../../workflows/protocol/session.ts';

/** One attempt of a session's keyed activity, once it has ended. */
export interface Observation {
  activity: string;
  attempt: number;
  session: SessionRef;
  step: number | undefined;
  startedAt: Date;
  endedAt: Date;
  failure?: string;
}

export interface Observer {
  interceptor: ActivityInterceptorsFactory;
  /** How many activities are running. */
  load: () => number;
}

/** Puts the step on each line that an activity logs, and logs a line as each piece of a session's work ends. */
export function observeActivities(onEnd?: (observation: Observation) => void): Observer {
  // Not every activity is told its step. Those that are not belong to the last one seen.
  const steps = new LRUCache<string, number>({ max: 1000 });
  let running = 0;
  const interceptor: ActivityInterceptorsFactory = ({ info, log }) => {
    let step: number | undefined;
    return {
      outbound: { getLogAttributes: (attributes, next) => next({ ...attributes, step }) },
      inbound: {
        async execute(input, next) {
          const { session, step: given } = Object(input.args[0]) as { session?: SessionRef; step?: number };
          if (!session) return next(input);
          steps.set(session.uuid, (step = given ?? steps.get(session.uuid)));
          const startedAt = new Date();
          let failure: string | undefined;
          running++;
          try {
            return await next(input);
          } catch (error) {
            failure = messageOf(error);
            throw error;
          } finally {
            running--;
            const endedAt = new Date();
            // Temporal logs a failure by itself.
            if (!failure) log.info('Activity completed', { durationMs: +endedAt - +startedAt });
            onEnd?.({
              activity: info.activityType,
              attempt: info.attempt,
              session,
              step,
              startedAt,
              endedAt,
              failure,
            });
          }
        },
      },
    };
  };
  return { interceptor, load: () => running };
}
