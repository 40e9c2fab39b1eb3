import { CommanderError } from 'commander';
import { BelayError, UsageError, messageOf } from '../../activities/system/errors.ts';
import type { SessionStatus } from '../client/inspect.ts';
import { err, out } from './output.ts';
import { dim, red } from './text.ts';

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

/** Says what went wrong, and sets the exit status. */
export function fail(error: unknown): void {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? EXIT.fine : EXIT.usage;
    return;
  }
  process.exitCode = error instanceof UsageError ? EXIT.usage : EXIT.error;
  if (out.isTerminal) out.endLine();
  err.print([red('error: '), messageOf(error)]);
  if (process.env.BELAY_DEBUG && error instanceof Error) err.print(dim(error.stack));
  else if (!(error instanceof BelayError)) err.print(dim('Run it again with BELAY_DEBUG=1 to see where.'));
}
