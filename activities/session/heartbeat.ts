import { ApplicationFailure, Context } from '@temporalio/activity';
import { DAMAGED_TRANSCRIPT, HEARTBEATS_MISSED, MOVED } from '../../workflows/protocol/activities.ts';
import { TEXT_LIMITS } from '../../workflows/protocol/status.ts';
import { clip } from '../../workflows/protocol/text.ts';
import { DamagedTranscript } from '../store/transcript/chain.ts';
import { hasCode, messageOf } from '../system/errors.ts';
import { GivenUp } from '../system/give-up.ts';
import { maskSecrets } from '../system/secrets.ts';

const ATTEMPTS = 3;
/** Gives a passing error time to pass. A dead worker's attempt is followed sooner. */
const RETRY_DELAY = '1s';

/** The work came to a host that no longer has the workspace, or ended there after it had moved. */
export class Moved extends Error {}

/**
 * One attempt of an activity: it heartbeats until `work` is done, and words a failure for a person.
 * If Temporal gives the attempt up, the work goes on, for the next attempt to join.
 */
export async function withHeartbeat<T>(work: Promise<T>, secrets: () => string[]): Promise<T> {
  const context = Context.current();
  const { heartbeatTimeoutMs } = context.info;
  const heartbeat = heartbeatTimeoutMs
    ? setInterval(() => context.heartbeat(), heartbeatTimeoutMs / HEARTBEATS_MISSED)
    : undefined;
  try {
    return await Promise.race([work, context.cancelled]);
  } catch (error) {
    if (error instanceof Moved)
      throw ApplicationFailure.nonRetryable('The workspace is on another host.', MOVED);
    const isDamage = error instanceof DamagedTranscript;
    const isFinal = isDamage || error instanceof GivenUp || context.info.attempt >= ATTEMPTS;
    const cause = hasCode(error, 'ENOSPC', 'EDQUOT')
      ? `The disk is full (${messageOf(error)}).`
      : messageOf(error);
    throw ApplicationFailure.create({
      message: clip(maskSecrets(cause, secrets()), TEXT_LIMITS.detail / 2),
      type: isDamage ? DAMAGED_TRANSCRIPT : 'Failed',
      nonRetryable: !context.cancellationSignal.aborted && isFinal,
      nextRetryDelay: context.cancellationSignal.aborted ? undefined : RETRY_DELAY,
    });
  } finally {
    clearInterval(heartbeat);
  }
}
