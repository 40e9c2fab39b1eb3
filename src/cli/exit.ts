import type { SessionStatus } from '../client/inspect.ts';

export const EXIT = { fine: 0, error: 1, usage: 2, needsPerson: 3, stopped: 4, timedOut: 124, detached: 130 };

const BY_STATE = {
  done: EXIT.fine,
  failed: EXIT.error,
  stopped: EXIT.stopped,
  waiting: EXIT.needsPerson,
  paused: EXIT.needsPerson,
  running: EXIT.timedOut,
};

/** The exit status of a command that has waited for the session. */
export function exitStatusOf({ state, problem }: SessionStatus): number {
  return problem ? EXIT.error : BY_STATE[state];
}
